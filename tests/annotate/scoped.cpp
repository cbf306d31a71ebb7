#include <sonde.h>

int main()
{
    try {
        sonde::region scope("scope");
        throw 1;
    } catch (int) {
        sonde_mark("caught");
    }
}
