/* Touches what is written for each processor: vfork, and with MPI the jumps to the back end. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(void)
{
    int fd = open("data", O_WRONLY | O_CREAT, 0600), status = 0;

    for (int i = 0; i < 20000; i++)
        status |= write(fd, "12345", 5) != 5;
    FILE *text = fopen("text", "w");
    fprintf(text, "%d %.1f %s\n", 1, 2.5, "three");
    fclose(text);
    if (vfork() == 0) /* NOLINT: it is what is being tested */
        _exit(0);
    wait(NULL);
#ifdef WITH_MPI
    int sent = 7, received = 0;

    MPI_Init(NULL, NULL);
    MPI_Sendrecv(&sent, 1, MPI_INT, 0, 3, &received, 1, MPI_INT, 0, 3, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    status |= MPI_Finalize() != MPI_SUCCESS || received != sent;
#endif
    return status;
}
