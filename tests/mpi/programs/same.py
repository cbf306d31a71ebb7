"""The calls of same.c."""
import array

import mpi4py

mpi4py.rc(threads=False, errors="default")

from mpi4py import MPI  # noqa: E402

out, got = array.array("i", [0] * 8), array.array("i", [0] * 8)
rank = MPI.COMM_WORLD.rank
comm = MPI.COMM_WORLD.Dup()
MPI.Request.Waitall([comm.Irecv(got, MPI.ANY_SOURCE, 1),
                     comm.Isend([out, 3, MPI.INT], 1 - rank, 1)])
comm.Allreduce(MPI.IN_PLACE, [got, 2, MPI.INT])
comm.Barrier()
file = MPI.File.Open(comm, "data", MPI.MODE_WRONLY | MPI.MODE_CREATE)
file.Write_at_all(32 * rank, out)
file.Close()
comm.Free()
if rank == 0:
    with open("own", "wb") as own:
        own.write(out)
