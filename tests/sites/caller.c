/* Calls through a library that Sonde takes for a binding, and from plug-ins that come and go. */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

int binding_write(int fd, int size, int depth);

static int fd;

static void on_signal(int number)
{
    (void)number;
    assert(binding_write(fd, 5, 2) == 5); /* site: 5 */
}

static void *in_thread(void *unused)
{
    assert(binding_write(fd, 6, 3) == 6); /* site: 6 */
    return unused;
}

static void call_plugin(const char *path, int size)
{
    void *plugin = dlopen(path, RTLD_NOW);
    int (*plugin_write)(int, int) = dlsym(plugin, "plugin_write");

    assert(chdir("..") == 0 && plugin_write(fd, size) == size && chdir("folder") == 0);
    dlclose(plugin);
}

int main(int argc, char **argv)
{
    pthread_t thread;

    fd = open("data", O_WRONLY | O_CREAT, 0600);
    for (int depth = 0; depth < 12; depth++) {
        assert(write(fd, "1", 1) == 1);           /* site: 1 */
        assert(binding_write(fd, 2, depth) == 2); /* site: 2 */
        assert(binding_write(fd, 3, depth) == 3); /* site: 3 */
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    for (int i = 1; i < argc; i++)
        call_plugin(argv[i], 10 + i);
    return 0;
}
