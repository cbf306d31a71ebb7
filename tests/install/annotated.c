#include <sonde.h>

int main(void)
{
    sonde_mark("here");
    return 0;
}
