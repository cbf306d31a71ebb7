"""Writes three fields with parallel h5py, each in another way.

    mpiexec -n 4 sonde run python3 h5py_fields.py && sonde report

The report shows that HDF5 wrote `velocity` independently though it was asked not to, and why.
"""
import h5py
import numpy
from mpi4py import MPI

ROWS, COLUMNS = 256, 512

comm = MPI.COMM_WORLD
shape = (ROWS * comm.size, COLUMNS)
mine = slice(ROWS * comm.rank, ROWS * (comm.rank + 1))
values = numpy.full((ROWS, COLUMNS), float(comm.rank))

with h5py.File("fields.h5", "w", driver="mpio", comm=comm) as file:
    fields = file.create_group("fields")

    # Parallel HDF5 fills the chunks at once, so these bytes are written twice.
    pressure = fields.create_dataset("pressure", shape, "f8", chunks=(ROWS, COLUMNS))
    with pressure.collective:
        pressure[mine] = values

    # Doubles in memory and floats in the file: before 1.14, HDF5 cannot convert collectively.
    velocity = fields.create_dataset("velocity", shape, "f4")
    with velocity.collective:
        velocity[mine] = values

    # A write for each row.
    density = fields.create_dataset("density", shape, "f8")
    for row in range(ROWS):
        density[mine.start + row] = values[row]
