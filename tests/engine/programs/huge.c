/* Moves more than 2 GiB in one call, beyond 4 GiB in the file. It needs little memory: the buffer
 * is one small file, mapped again and again. */
#include "check.h"

#include <sys/mman.h>

enum { BLOCK = 1 << 20, BLOCKS = 2049 };

int main(void)
{
    const MPI_Offset offset = INT64_C(5) << 30, size = (MPI_Offset)BLOCK * BLOCKS;
    char *buffer = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int fd = memfd_create("block", 0);
    MPI_Datatype block;
    MPI_Status status;

    start(MPI_THREAD_SINGLE);
    EQUAL(ftruncate(fd, BLOCK), 0);
    for (MPI_Offset at = 0; at < size - BLOCK; at += BLOCK)
        CHECK(mmap(buffer + at, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0));
    EQUAL(mprotect(buffer + size - BLOCK, BLOCK, PROT_READ | PROT_WRITE), 0);
    MPI_Type_contiguous(BLOCK, MPI_BYTE, &block);
    MPI_Type_commit(&block);

    MPI_File file =
        open_file("huge.dat", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
    OK(MPI_File_write_at(file, offset + size - 4, "end", 3, MPI_CHAR, &status));
    OK(MPI_File_read_at_all(file, offset, buffer, BLOCKS, block, &status));
    EQUAL(count_of(&status, MPI_BYTE), size - 1);
    EQUAL(strcmp(buffer + size - 4, "end"), 0);
    OK(MPI_File_close(&file));
    MPI_Type_free(&block);
    return MPI_Finalize();
}
