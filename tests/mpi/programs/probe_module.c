/* A module that asks which functions the MPI library has. With HOST, a program that loads it before
 * or after MPI_Init. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifdef HOST
int main(int argc, char **argv)
{
    if (strcmp(argv[2], "before") == 0)
        dlopen(argv[1], RTLD_NOW);
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "probe"))();
    return MPI_Finalize();
}
#else
#pragma weak MPI_Send
__attribute__((weak)) int MPI_Send_c(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm);

void probe(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    printf("MPI_Send %d, MPI_Send_c %d\n", MPI_Send != NULL, MPI_Send_c != NULL);
}
#endif
