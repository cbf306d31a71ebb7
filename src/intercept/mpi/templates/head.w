#include "intercept/mpi/backend/collectives.h"
#include "intercept/mpi/backend/completion.h"
#include "intercept/mpi/backend/datatypes.h"
#include "intercept/mpi/backend/files.h"
#include "intercept/mpi/backend/messages.h"
#include "intercept/mpi/backend/table.h"
#include "intercept/mpi/backend/windows.h"
#include "intercept/mpi/backend/world.h"

{{skip_missing}}
{{wrapper_linkage static}}
{{wrapper_name wrap_%s}}
{{wrapper_callee real_%s}}

{{foreachfn f {{recorded}}}}
static __typeof__({{f}}) *real_{{f}};
{{endforeachfn}}
