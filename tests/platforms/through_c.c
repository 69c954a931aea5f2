// What src/main.rs does, through the C API and on this program's own threads. `play` also rolls back.

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tierra.h"

enum { THREADS = 3, PINNED_STEPS = 30, FURTHER_STEPS = 10, ROLLED_BACK = 8 };

TierraStatus scene_add_rules(TierraWorld world);
TierraStatus scene_add_units(TierraWorld world);
TierraStatus scene_hash_transforms(TierraWorld world, uint64_t *out);

static void check(TierraStatus status) {
    // The game's own commands are refused now and then, as when their entity has just died.
    if (status != TIERRA_OK && status != TIERRA_ERROR_REFUSED) {
        fprintf(stderr, "%s\n", tierra_last_error());
        exit(1);
    }
}

typedef struct {
    pthread_t thread;
    TierraTask task;
    void *context;
    uint32_t index;
} Worker;

static void *work(void *own) {
    const Worker *worker = own;
    worker->task(worker->index, worker->context);
    return NULL;
}

static void run_tasks(TierraTask task, void *task_context, uint32_t count, void *context) {
    Worker workers[THREADS];
    (void)context;
    for (uint32_t i = 0; i < count; i++) {
        workers[i] = (Worker){.task = task, .context = task_context, .index = i};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) abort();
    }
    for (uint32_t i = 0; i < count; i++) pthread_join(workers[i].thread, NULL);
}

static void step(TierraWorld world, int count) {
    for (int i = 0; i < count; i++) check(tierra_step(world));
}

static void print_hashes(TierraWorld world, const char *label) {
    uint64_t checksum = 0, transforms = 0;
    check(tierra_checksum(world, &checksum));
    check(scene_hash_transforms(world, &transforms));
    printf("%016" PRIx64 " %016" PRIx64 "%s\n", checksum, transforms, label);
}

int main(int count, char **arguments) {
    TierraWorldDef def = tierra_default_world_def();
    TierraWorld world;
    if (count != 3) return 2;
    def.threads = THREADS;
    def.run_tasks = run_tasks;
    check(tierra_create_world(&def, &world));
    check(scene_add_rules(world));

    if (strcmp(arguments[1], "play") == 0) {
        TierraSnapshot snapshot;
        check(scene_add_units(world));
        step(world, PINNED_STEPS - ROLLED_BACK);
        check(tierra_create_snapshot(&snapshot));
        check(tierra_take_snapshot(world, snapshot));
        step(world, ROLLED_BACK);
        print_hashes(world, " played");
        check(tierra_restore(world, snapshot));
        step(world, ROLLED_BACK);
        print_hashes(world, " replayed");
        check(tierra_save(world, arguments[2]));
        check(tierra_destroy_snapshot(snapshot));
    } else {
        check(tierra_load(world, arguments[2]));
        print_hashes(world, "");
        step(world, FURTHER_STEPS);
        print_hashes(world, "");
    }
    check(tierra_destroy_world(world));
    return 0;
}
