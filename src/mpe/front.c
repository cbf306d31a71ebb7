/* front.c - the library through which -llmpe loads the front library; see CMakeLists.txt. */
#include "mpe/front.h"

void sonde_mpe_load_front(void)
{
    sonde_rec_active();
}
