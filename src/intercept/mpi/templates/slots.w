#include "intercept/mpi/front/jump.inc"

    .text
    hidden_label mpi_entry_points
    .data
    .balign 8
    hidden_label mpi_slots
{{foreachname f {{recorded}}}}
    entry_point {{f}}
    entry_point P{{f}}
{{endforeachname}}
    .data
    hidden_label mpi_slots_end
    .text
    hidden_label mpi_entry_points_end
