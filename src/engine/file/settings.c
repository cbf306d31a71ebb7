/* Changes of view and hints, at which the ranks decide anew who serves the file and who locks. */
#include "engine/file/file.h"
#include "engine/hints/info.h"
#include "engine/support/errors.h"
#include "engine/support/library.h"
#include "engine/support/trace.h"

struct verdict {
    enum refusal refusal;
    bool holes;
    int error;
};

/* Once this returns, no rank is still in an earlier access, and none holds a claim. */
static struct verdict agree(struct file *file, struct verdict own, MPI_Info info)
{
    bool new_hints = file->group.rank == 0 && hints_apply_info(&file->hints, info, false);
    int64_t all[] = {own.refusal, own.holes, own.error, new_hints};

    storage_drop_claim(&file->storage);
    group_maximum(&file->group, all, sizeof all / sizeof *all);
    if (all[3]) {
        group_broadcast(&file->group, &file->hints, sizeof file->hints);
        collective_trim(&file->collective);
    }
    return (struct verdict){(enum refusal)all[0], all[1], (int)all[2]};
}

static void choose_locking(struct file *file)
{
    storage_expect_sieving(&file->storage, file->collective.views_have_holes &&
                                               file->hints.sieving[WRITING] != CHOICE_DISABLE);
}

void file_set_hints(struct file *file, MPI_Info info)
{
    agree(file, (struct verdict){0}, info);
    choose_locking(file);
}

/* If the library rejects the view too, the old one stays. */
static int hand_to_library(struct file *file, const struct view_request *request, MPI_Info info)
{
    int error = library.File_set_view(file->handle, request->displacement, request->etype,
                                      request->filetype, request->representation, info);

    if (!error) {
        file->served = false;
        file->storage.dirty = true;
        collective_trim(&file->collective);
    }
    return error;
}

static void take_over(struct file *file, const struct view *view, bool holes)
{
    view_free(&file->view);
    file->view = *view;
    file->served = true;
    file->collective.views_have_holes = holes;
    file->pointer = 0;
    shared_pointer_reset(&file->shared, 0);
}

int file_set_view(struct file *file, const struct view_request *request, MPI_Info info)
{
    struct view view;
    struct verdict verdict = {.refusal = view_build(&view, request, &file->group),
                              .error = view_check(request)};

    verdict.holes = !verdict.refusal && view.layout->kind != LAYOUT_DENSE;
    struct rec_call phase = phase_begin(PHASE_AGREE);
    verdict = agree(file, verdict, info);
    if (!verdict.error)
        phase_note_decision(phase, file->trace_path, verdict.refusal);
    phase_end(phase);

    if (verdict.refusal)
        view_free(&view);
    else
        take_over(file, &view, verdict.holes);
    choose_locking(file);
    if (verdict.error)
        return raise_error(file->handle, verdict.error);
    return verdict.refusal ? hand_to_library(file, request, info) : MPI_SUCCESS;
}
