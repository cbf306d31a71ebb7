program languages
    implicit none
    integer :: i, number
    real :: values(5000) = 1.5

    open (10, file="data", form="unformatted")
    write (10) values
    rewind (10)
    read (10) values
    close (10)
    open (11, file="direct", access="direct", recl=400)
    write (11, rec=3) values(1:100)
    open (12, file="text")
    do i = 1, 3000
        write (12, *) i, values(i)
    end do
    read (*, *) number
    print *, number
end program
