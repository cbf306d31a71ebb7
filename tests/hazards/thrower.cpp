// Leaves a wrapped call by an exception from its callback.
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static int refuse(const dirent *)
{
    (void)!access("inside", F_OK);
    throw 1;
}

int main()
{
    for (int i = 0; i < 300; i++) {
        try {
            dirent **entries;
            scandir(".", &entries, refuse, nullptr);
            return 1;
        } catch (int) {
            (void)!access("after", F_OK);
        }
    }
}
