/* Dies inside a state. */
#include <mpe.h>
#include <signal.h>

int main(void)
{
    MPE_Init_log();
    MPE_Describe_state(1, 2, "fatal", "red");
    MPE_Log_bare_event(1);
    MPE_Log_bare_event(2);
    MPE_Log_bare_event(1);
    return raise(SIGKILL);
}
