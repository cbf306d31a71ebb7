/* A program that uses MPI only if it is there. With STUB it is a serial stand-in for MPI. */
#include <stdio.h>

#ifdef STUB
int MPI_Barrier(void *comm, int b, int c, int d, int e, int f, int on_stack, double real)
{
    return printf("%p %d %d %d %d %d %d %g\n", comm, b, c, d, e, f, on_stack, real) < 0;
}
#else
__attribute__((weak)) int MPI_Initialized(int *flag);
__attribute__((weak)) int MPI_Barrier(void *, int, int, int, int, int, int, double);

int main(void)
{
    puts(MPI_Initialized ? "MPI" : "no MPI");
    for (int i = 0; i < 2 && MPI_Barrier; i++)
        if (MPI_Barrier(NULL, 2, 3, 4, 5, 6, 7, 8.5) != 0)
            puts("failed");
    return 0;
}
#endif
