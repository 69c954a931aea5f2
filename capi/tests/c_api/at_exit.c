// Saves, poses and fails in an exit handler, when its thread's locals are gone, as a C++ global's destructor might.

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "tierra.h"

static TierraWorld world;
static TierraEntity root;

static void work(void) {
    TierraMatrix joints[24];
    size_t count;
    TierraStatus posed = tierra_get_skin_matrices(world, &root, 1, joints, 24, &count);
    TierraStatus saved = tierra_save_bytes(world, NULL, 0, &count);
    assert(posed == TIERRA_OK && saved == TIERRA_ERROR_CAPACITY);
    puts(tierra_last_error());
}

int main(void) {
    TierraWorldDef def = tierra_default_world_def();
    TierraPrefab character;
    if (tierra_create_world(&def, &world) || tierra_create_character(&character) ||
        tierra_spawn_prefabs(world, character, 1, NULL, &root, NULL)) {
        return 1;
    }
    work();
    return atexit(work);
}
