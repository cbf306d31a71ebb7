/* Reaches HDF5's objects in every way that gives them a name, or none, and fails in some calls. */
#include <assert.h>
#include <hdf5.h>
#include <stdio.h>
#include <unistd.h>

enum { ROWS = 40, COLUMNS = 30 };
static double values[ROWS * COLUMNS];

static hid_t create(hid_t location, const char *name, hid_t type, hid_t properties)
{
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    hid_t dataset = name ? H5Dcreate2(location, name, type, space, H5P_DEFAULT, properties, 0)
                         : H5Dcreate_anon(location, type, space, properties, H5P_DEFAULT);

    H5Sclose(space);
    return dataset;
}

static void write_all(hid_t dataset)
{
    assert(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
}

static void read_all_and_close(hid_t dataset)
{
    assert(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Oclose(dataset);
}

static void write_selections(hid_t dataset)
{
    hid_t space = H5Dget_space(dataset);

    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){1, 2}, (hsize_t[]){4, 5},
                        (hsize_t[]){3, 2}, (hsize_t[]){2, 4});
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, space, H5P_DEFAULT, values);
    H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){30, 0}, NULL, (hsize_t[]){1, 3}, NULL);
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, space, H5P_DEFAULT, values);
    H5Sselect_elements(space, H5S_SELECT_SET, 2, (hsize_t[]){0, 0, 5, 7});
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, space, H5P_DEFAULT, values);
    H5Sselect_none(space);
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, space, H5P_DEFAULT, values);
    H5Sclose(space);
}

static void use_chunks(hid_t group)
{
    hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    hsize_t origin[] = {0, 0};
    uint32_t filters;

    H5Pset_chunk(properties, 2, (hsize_t[]){10, 15});
    hid_t dataset = create(group, "./chunked", H5T_NATIVE_FLOAT, properties);
    write_selections(dataset);
    H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origin, 600, values);
#if H5_VERS_MAJOR >= 2
    H5Dread_chunk2(dataset, H5P_DEFAULT, origin, &filters, values, &(size_t){sizeof values});
#else
    H5Dread_chunk(dataset, H5P_DEFAULT, origin, &filters, values);
#endif
    H5Dclose(dataset);
    H5Pclose(properties);
}

static void use_attributes(hid_t file)
{
    hid_t space = H5Screate_simple(1, (hsize_t[]){3}, NULL);
    hid_t attribute =
        H5Acreate_by_name(file, "group/plain", "range", H5T_NATIVE_SHORT, space, 0, 0, 0);

    H5Awrite(attribute, H5T_NATIVE_DOUBLE, values);
    H5Aclose(attribute);
    attribute = H5Aopen_by_idx(file, "/group/plain", H5_INDEX_NAME, H5_ITER_INC, 0, 0, 0);
    H5Aread(attribute, H5T_NATIVE_DOUBLE, values);
    H5Aclose(attribute);
    H5Sclose(space);
}

static void use_indirect_names(hid_t file, hid_t group)
{
    hid_t dataset = create(file, NULL, H5T_NATIVE_CHAR, H5P_DEFAULT);
    hobj_ref_t reference;

    H5Olink(dataset, group, "linked", H5P_DEFAULT, H5P_DEFAULT);
    write_all(dataset);
    H5Dclose(dataset);
    read_all_and_close(H5Oopen_by_idx(file, "group", H5_INDEX_NAME, H5_ITER_INC, 1, H5P_DEFAULT));
    H5Rcreate(&reference, file, "/group/plain", H5R_OBJECT, -1);
    read_all_and_close(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference));
}

static void use_newer_forms(hid_t file)
{
#if H5_VERSION_GE(1, 14, 0)
    hid_t events = H5EScreate(), space = H5Screate_simple(1, (hsize_t[]){100}, NULL);
    hid_t datasets[] = {H5Dcreate_async(file, "async", H5T_NATIVE_INT, space, 0, 0, 0, events),
                        create(file, "multi", H5T_NATIVE_DOUBLE, H5P_DEFAULT)};
    hid_t types[] = {H5T_NATIVE_INT, H5T_NATIVE_DOUBLE}, all[] = {H5S_ALL, H5S_ALL};

    H5Dwrite_async(datasets[0], H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values, events);
    H5Dwrite_multi(2, datasets, types, all, all, H5P_DEFAULT, (const void *[]){values, values});
    H5Dread_multi_async(2, datasets, types, all, all, 0, (void *[]){values, values}, events);
    H5Dclose_async(datasets[0], events);
    H5ESwait(events, H5ES_WAIT_FOREVER, &(size_t){0}, &(hbool_t){0});
    H5Dclose(datasets[1]);
    H5Sclose(space);
    H5ESclose(events);
#else
    (void)file;
#endif
}

static herr_t handle_error(hid_t stack, void *name)
{
    printf("%s handler: %zd errors\n", (char *)name, H5Eget_num(stack));
    return 0;
}

static herr_t handle_error_the_old_way(void *name)
{
    return handle_error(H5E_DEFAULT, name);
}

/* A dataset that has been written to, with selections that Sonde must measure without an error. */
static void fail_in_selections(hid_t file)
{
    hid_t dataset = H5Dopen2(file, "group/plain", H5P_DEFAULT), space = H5Dget_space(dataset);
    hid_t null = H5Screate(H5S_NULL);

    assert(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, file, H5P_DEFAULT, values) < 0);
    assert(H5Dwrite(dataset, H5T_NATIVE_INT, space, null, H5P_DEFAULT, values) < 0);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, (hsize_t[]){2, 2},
                        (hsize_t[]){H5S_UNLIMITED, 1}, NULL);
    assert(H5Dwrite(dataset, H5T_NATIVE_INT, null, space, H5P_DEFAULT, values) < 0);
    H5Sclose(null);
    H5Sclose(space);
    H5Dclose(dataset);
}

static void fail(hid_t file)
{
    fail_in_selections(file);
    assert(H5Dopen2(file, "missing", H5P_DEFAULT) < 0);
    H5Eprint2(H5E_DEFAULT, stdout);
    assert(H5Dwrite(file, H5T_NATIVE_INT, 12345, 12345, 12345, values) < 0);
    H5Eprint2(H5E_DEFAULT, stdout);
    assert(H5Aread(-1, H5T_NATIVE_INT, values) < 0);
    assert(H5Gopen2(file, NULL, H5P_DEFAULT) < 0);
    assert(H5Fopen(NULL, H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    assert(H5Idec_ref(12345) < 0);
    H5Eprint2(H5E_DEFAULT, stdout);
    H5Gclose(H5Gopen2(file, "group", H5P_DEFAULT));
    printf("%zd errors after success\n", H5Eget_num(H5E_DEFAULT));
}

int main(void)
{
    hid_t file = H5Fcreate("objects.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t group = H5Gcreate2(file, "group/", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t plain = create(group, "plain", H5T_NATIVE_DOUBLE, H5P_DEFAULT);
    char folder[4096];

    assert(getcwd(folder, sizeof folder) && chdir("/") == 0);
    write_all(plain);
    H5Dclose(plain);
    use_chunks(group);
    use_attributes(file);
    use_indirect_names(file, group);
    use_newer_forms(file);
    assert(chdir(folder) == 0);

    fail(file);
    H5Eset_auto2(H5E_DEFAULT, handle_error, "new");
    fail(file);
    H5Eset_auto1(handle_error_the_old_way, "old");
    fail(file);
    H5Gclose(group);
    H5Fclose(file);

    /* The same ids come again, now for another file. */
    H5close();
    file = H5Fcreate("links.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("objects.h5", "/group/chunked", file, "outside", H5P_DEFAULT, H5P_DEFAULT);
    read_all_and_close(H5Dopen2(file, "outside", H5P_DEFAULT));
    H5Fclose(file);
    return 0;
}
