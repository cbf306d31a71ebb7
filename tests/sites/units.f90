! Writes through libgfortran, from a module's procedure and from a contained one.
module output
contains
  subroutine save(unit)
    integer, intent(in) :: unit
    write (unit) 1.0d0
    flush (unit) ! site: module
    write (unit) 1
  end subroutine save
end module output

program units
  use output
  open (10, file="data", access="stream")
  call save(10)
  call finish()
contains
  subroutine finish()
    close (10) ! site: contained
    print *, "done"
  end subroutine finish
end program units
