# Everything that Sonde's build needs, without root. See docs/install.md.
name: sonde
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - sysroot_linux-64 2.28
  - cmake >=3.20
  - make
  - pkg-config
  - elfutils
  - glib >=2.68
  - gnutls
  - jansson
  - libmicrohttpd
  - liblzma-devel
  - libsqlite
  - xxhash
  - zlib
  - zstd-static
  # Only for its mpi.h. Leave it out if your site's MPI is to be used.
  - mpich
