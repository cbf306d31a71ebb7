/* The re-entry guard: while a thread is in a wrapper, its MPI calls go straight to the library. */
static __thread int in_wrapper;

__attribute__((unused)) static void wrapgen_leave(int *entered)
{
    (void)entered;
    in_wrapper = 0;
}

/* The cleanup also runs when a template returns early. */
#define WRAPGEN_GUARD(call) \
    if (in_wrapper)         \
        return call;        \
    int wrapgen_entered __attribute__((cleanup(wrapgen_leave), unused)) = in_wrapper = 1
