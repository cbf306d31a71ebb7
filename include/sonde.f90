! sonde.f90 - the functions of sonde.h for Fortran. Link with -lsonde.
! The module holds interfaces only. To use it with another compiler, compile this file once.
module sonde
    implicit none

    interface
        subroutine sonde_region_begin(name)
            character(*), intent(in) :: name
        end subroutine

        subroutine sonde_region_end(name)
            character(*), intent(in), optional :: name
        end subroutine

        subroutine sonde_mark(name)
            character(*), intent(in) :: name
        end subroutine

        subroutine sonde_pause()
        end subroutine

        subroutine sonde_resume()
        end subroutine

        logical function sonde_active()
        end function
    end interface

    interface sonde_counter
        subroutine sonde_counter_real64(name, value)
            use, intrinsic :: iso_fortran_env, only: real64
            character(*), intent(in) :: name
            real(real64), intent(in) :: value
        end subroutine

        subroutine sonde_counter_real32(name, value)
            use, intrinsic :: iso_fortran_env, only: real32
            character(*), intent(in) :: name
            real(real32), intent(in) :: value
        end subroutine

        subroutine sonde_counter_int64(name, value)
            use, intrinsic :: iso_fortran_env, only: int64
            character(*), intent(in) :: name
            integer(int64), intent(in) :: value
        end subroutine

        subroutine sonde_counter_int32(name, value)
            use, intrinsic :: iso_fortran_env, only: int32
            character(*), intent(in) :: name
            integer(int32), intent(in) :: value
        end subroutine
    end interface
end module
