#include "engine/file/view.h"

#include <string.h>

#include "engine/datatype/datatype.h"
#include "engine/storage/storage.h"

static enum refusal tile(struct view *view, const struct shape *filetype)
{
    struct layout *one = filetype->layout;
    int64_t count = 0;

    if (one->size > 0) {
        if (one->low < 0 || one->high > STORAGE_LIMIT - view->displacement)
            return REFUSAL_INVALID_VIEW;
        if (!one->ordered || filetype->extent < one->high - one->low)
            return REFUSAL_UNORDERED_VIEW;
        count = (STORAGE_LIMIT - view->displacement - one->high) / filetype->extent + 1;
    }
    view->layout = layout_repeat(layout_retain(one), count, filetype->extent, view->displacement);
    return view->layout ? REFUSAL_NONE : REFUSAL_NO_MEMORY;
}

int view_check(const struct view_request *request)
{
    if (request->etype == MPI_DATATYPE_NULL || request->filetype == MPI_DATATYPE_NULL)
        return MPI_ERR_TYPE;
    return request->displacement < 0 || !request->representation ? MPI_ERR_ARG : MPI_SUCCESS;
}

enum refusal view_build(struct view *view, const struct view_request *request,
                        const struct group *group)
{
    *view = (struct view){.displacement = request->displacement,
                          .kept_etype = MPI_DATATYPE_NULL,
                          .kept_filetype = MPI_DATATYPE_NULL};
    if (view_check(request))
        return REFUSAL_INVALID_VIEW;
    if (strcasecmp(request->representation, "native") != 0)
        return REFUSAL_REPRESENTATION;

    const struct shape *etype = datatype_shape(request->etype, group);
    const struct shape *filetype = datatype_shape(request->filetype, group);
    if (!etype || !filetype || etype->layout->size == 0 ||
        filetype->layout->size % etype->layout->size != 0)
        return REFUSAL_INVALID_VIEW;
    view->etype_size = etype->layout->size;
    view->kept_etype = datatype_keep(request->etype);
    view->kept_filetype = datatype_keep(request->filetype);
    if (view->kept_etype == MPI_DATATYPE_NULL || view->kept_filetype == MPI_DATATYPE_NULL)
        return REFUSAL_NO_MEMORY;
    return tile(view, filetype);
}

void view_free(struct view *view)
{
    layout_release(view->layout);
    view->layout = NULL;
    datatype_drop(&view->kept_etype);
    datatype_drop(&view->kept_filetype);
}
