/* launcher.h - what the environment says about the launcher, before MPI has started. */
#pragma once

struct launcher {
    int rank;        /* 0 without a launcher */
    int size;        /* 0 if unknown */
    const char *abi; /* of the MPI that it belongs to, or NULL */
};

struct launcher launcher_detect(void);
