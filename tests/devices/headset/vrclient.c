/* The least that Valve's loader accepts as a runtime. steamvr.py supplies the interfaces. */
#include <string.h>

typedef struct { float m[3][4]; } Matrix;

void *(*find_interface)(const char *);

/* A ctypes callback cannot return a structure. */
Matrix eye_to_head(int eye) {
    return (Matrix){{{1, 0, 0, eye ? 0.032f : -0.032f}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
}

static int succeed(void) { return 0; }
static int yes(void) { return 1; }
static const char *describe(void) { return "stand-in"; }
static void *interface(void *self, const char *name, int *error) {
    *error = 0;
    return find_interface(name);
}

static void *methods[] = {succeed, succeed, succeed, interface, yes, describe, describe};
static void **core = methods;

void *VRClientCoreFactory(const char *name, int *error) {
    *error = strcmp(name, "IVRClientCore_003") ? 105 : 0;
    return *error ? 0 : &core;
}
