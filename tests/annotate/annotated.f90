program annotated
    use sonde
    character(20) :: name = 'padded'

    call sonde_region_begin(name)
    call sonde_counter('double', 0.5d0)
    call sonde_counter('single', 1.5)
    call sonde_counter('integer', 3)
    call sonde_region_end('padded')
    call sonde_region_begin('unnamed end')
    call sonde_region_end()
    call sonde_pause()
    call sonde_mark('hidden')
    call sonde_resume()
    if (sonde_active()) call sonde_mark('active')
end program
