/* A small mpi.h with the awkward declarations of the real ones. It needs no preprocessing. */
typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int(MPI_Copy_function)(MPI_Comm, int);
typedef struct {
    int source;
} MPI_Status;
extern int (*MPI_Pointer)(int);

int MPI_Barrier(MPI_Comm comm);
int PMPI_Barrier(MPI_Comm comm);
int MPI_Comm_c2f(MPI_Comm comm);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm);
int MPI_Finalize(void);
int MPI_Group_range_incl(int n, int ranges[][3]);
int MPI_Op_create(void (*function)(void *in, int *length), int (*)(void));
int MPI_Pcontrol(const int level, ...);
__attribute__((visibility("default"))) int
MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
    __attribute__((deprecated("see MPI_Other(); or don't")));
int MPI_T_finalize(void);
int MPI_Waitany(unsigned long, const MPI_Status[], int *indx);
extern double MPI_Wtime(void);
