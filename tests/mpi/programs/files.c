/* MPI-IO in every form, on two ranks. The argument is a prefix for the file's name. */
#include "expect.h"

static MPI_File file;

/* The recorded offset must be the library's own idea of the individual pointer. */
static long long position(void)
{
    MPI_Offset offset;

    MPI_File_get_position(file, &offset);
    return offset;
}

static void explicit_offsets(void)
{
    MPI_Request request;

    EXPECT(MPI_File_write_at(file, 100 * rank, out, 25, MPI_INT, NO_STATUS),
           "offset=%d count=25 datatype=MPI_INT asked=100 bytes=100", 100 * rank);
    EXPECT(MPI_File_write_at_all(file, 200, out, 5 * rank, MPI_INT, NO_STATUS), "bytes=%d",
           20 * rank);
#if MPI_VERSION >= 4
    EXPECT(MPI_File_write_at_c(file, 8 * rank, out, 2, MPI_INT, NO_STATUS), "bytes=8");
#endif
    EXPECT(MPI_File_sync(file), "");
    MPI_Barrier(WORLD);
    EXPECT(MPI_File_read_at(file, 200, in, 100, MPI_BYTE, NO_STATUS), "asked=100 bytes=20");
    EXPECT(MPI_File_read_at(file, 900, in, 100, MPI_BYTE, NO_STATUS), "bytes=0");
    EXPECT(MPI_File_iread_at(file, 8, in, 4, MPI_INT, &request), "offset=8 asked=16 bytes=None");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_File_iread_at offset=8 bytes=16}");
    EXPECT(MPI_File_write_at_all_begin(file, 16 * rank, out, 4, MPI_INT), "asked=16 bytes=None");
    EXPECT(MPI_File_write_at_all_end(file, out, NO_STATUS), "{offset=%d bytes=16}", 16 * rank);
    EXPECT(MPI_File_iwrite_at_all(file, 8 * rank, out, 2, MPI_INT, &request), "asked=8");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_File_iwrite_at_all bytes=8}");
}

static void end_of_file(void)
{
    MPI_Offset file_size;

    EXPECT(MPI_File_get_size(file, &file_size), "length=220");
    EXPECT(MPI_File_seek(file, -20, MPI_SEEK_END), "offset=200");
    EXPECT(MPI_File_read(file, in, 100, MPI_BYTE, NO_STATUS), "offset=200 bytes=20");
    long long after_short_read = position();
    EXPECT(MPI_File_read(file, in, 1, MPI_BYTE, NO_STATUS), "offset=%lld bytes=0",
           after_short_read);
    MPI_Barrier(WORLD);
}

static void individual_pointer(MPI_Info hints)
{
    MPI_Datatype pair, every_other;
    MPI_Request request;

    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 16, &every_other);
    MPI_Type_commit(&every_other);
    EXPECT(MPI_File_set_view(file, 1000 + 8 * rank, MPI_INT, every_other, "native", hints),
           "hints=cb_buffer_size=65536");
    MPI_Type_free(&every_other);
    MPI_Type_free(&pair);
    EXPECT(MPI_File_write_all(file, out, 100, MPI_INT, NO_STATUS), "offset=0 bytes=400");
    EXPECT(MPI_File_write_all_begin(file, out, 4, MPI_INT), "offset=100");
    EXPECT(MPI_File_write_all_end(file, out, NO_STATUS), "{bytes=16}");
    EXPECT(MPI_File_seek(file, -54, MPI_SEEK_CUR), "offset=50");
    EXPECT(MPI_File_read_all(file, in, 6, MPI_INT, NO_STATUS), "offset=50 bytes=24");
    EXPECT(MPI_File_iread(file, in, 2, MPI_INT, &request), "offset=56");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{bytes=8}");
    long long now = position();
    EXPECT(MPI_File_read(file, in, 2, MPI_INT, NO_STATUS), "offset=%lld", now);
}

static void empty_view(void)
{
    MPI_Datatype type;

    MPI_Type_contiguous(rank, MPI_INT, &type);
    MPI_Type_commit(&type);
    EXPECT(MPI_File_set_view(file, 0, MPI_INT, type, "native", MPI_INFO_NULL), "hints=None");
    for (int i = 0; i < 2; i++)
        EXPECT(MPI_File_write_all(file, out, rank, MPI_INT, NO_STATUS), "bytes=%d", 4 * rank);
    MPI_Type_free(&type);
}

static void shared_pointer(void)
{
    EXPECT(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL), "");
    EXPECT(MPI_File_seek_shared(file, 2000, MPI_SEEK_SET), "offset=2000");
    EXPECT(MPI_File_write_shared(file, out, 3, MPI_INT, NO_STATUS), "offset=None bytes=12");
    MPI_Barrier(WORLD);
    EXPECT(MPI_File_write_ordered(file, out, 2, MPI_INT, NO_STATUS), "offset=None bytes=8");
}

static void failures(void)
{
    MPI_File missing;

    EXPECT(MPI_File_open(WORLD, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &missing),
           "error=MPI_ERR_NO_SUCH_FILE mode=MPI_MODE_RDONLY");
    EXPECT(MPI_File_write_at(file, 0, out, 1, MPI_DATATYPE_NULL, NO_STATUS),
           "error=MPI_ERR_TYPE bytes=0");
#ifndef MPI_ABI /* There the library crashes on a null file. */
    EXPECT(MPI_File_write_at(MPI_FILE_NULL, 0, out, 1, MPI_INT, NO_STATUS),
           "error=MPI_ERR_FILE path=None");
#endif
}

/* The handle of the closed file comes back for this one. */
static void append_to_another(void)
{
    char name[16];

    snprintf(name, sizeof name, "own.%d", rank);
    FILE *stream = fopen(name, "w");
    fputs("12345", stream);
    fclose(stream);
    EXPECT(
        MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDWR | MPI_MODE_APPEND, MPI_INFO_NULL, &file),
        "path=%s", name);
    EXPECT(MPI_File_write(file, out, 1, MPI_INT, NO_STATUS), "path=%s offset=5", name);
    EXPECT(MPI_File_preallocate(file, 64), "length=64");
    EXPECT(MPI_File_set_size(file, 7), "length=7");
    EXPECT(MPI_File_set_atomicity(file, 1), "flags=1");
    EXPECT(MPI_File_close(&file), "path=%s", name);
    EXPECT(MPI_File_delete(name, MPI_INFO_NULL), "path=%s", name);
}

int main(int argc, char **argv)
{
    MPI_Info hints;
    char name[32];

    MPI_Init(&argc, &argv);
    expect_start(WORLD);
    snprintf(name, sizeof name, "%sdata", argc > 1 ? argv[1] : "");
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", "65536");
    EXPECT(MPI_File_open(WORLD, name, MPI_MODE_RDWR | MPI_MODE_CREATE, hints, &file),
           "path=data hints=cb_buffer_size=65536");
    explicit_offsets();
    end_of_file();
    individual_pointer(hints);
    empty_view();
    shared_pointer();
    failures();
    EXPECT(MPI_File_close(&file), "path=data");
    append_to_another();
    return MPI_Finalize();
}
