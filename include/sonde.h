/* sonde.h - names the parts of a program in its trace. Link with -lsonde.
 *
 * These functions need no MPI, may be called from any thread, and keep errno. When the program is
 * not being traced they return at once. Names are copied. */
#ifndef SONDE_H
#define SONDE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Begins a region of this thread. Regions nest. */
void sonde_region_begin(const char *name);
/* Ends this thread's innermost region of that name, or with NULL its innermost region, and those
 * left open inside it. Does nothing if there is none. */
void sonde_region_end(const char *name);

/* Records a moment. */
void sonde_mark(const char *name);
/* Records the present value of a quantity. */
void sonde_counter(const char *name, double value);

/* Stop and restart all recording in this process. They do not nest. */
void sonde_pause(void);
void sonde_resume(void);

/* Whether the program is being traced, paused or not. */
int sonde_active(void);

#ifdef __cplusplus
}

namespace sonde
{
/* A region that lasts as long as this object. So must its name. */
class region
{
  public:
    explicit region(const char *name) : name_(name)
    {
        sonde_region_begin(name);
    }
    ~region()
    {
        sonde_region_end(name_);
    }

  private:
    region(const region &);
    region &operator=(const region &);
    const char *name_;
};
} // namespace sonde
#endif

#endif
