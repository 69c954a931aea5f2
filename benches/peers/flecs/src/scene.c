/* A transform hierarchy on flecs's `Parent` storage, swept a depth at a time as its manual advises. */

#define FLECS_CUSTOM_BUILD
#define FLECS_OS_API_IMPL
#include "flecs.c"

#include <sched.h>
#include <stdatomic.h>

typedef float Column __attribute__((vector_size(16)));

typedef struct {
    float rotation[4], translation[3], scale[3];
} Local;

typedef struct {
    Column axes[3], origin;
} Global;

/* Some rows of one table. */
typedef struct {
    const Local *locals;
    const EcsParent *parents;
    Global *globals;
    int32_t count;
    /* How many batches must be finished before this one starts. */
    int32_t after;
} Batch;

enum { BATCH_ROWS = 2048 };

typedef struct {
    ecs_world_t *world;
    ecs_entity_t local, global;
    ecs_query_t *roots, *children;
    ecs_vec_t batches;
    atomic_int next, finished;
} Scene;

static Global under(const Global *parent, const Local *local) {
    const float x = local->rotation[0], y = local->rotation[1], z = local->rotation[2], w = local->rotation[3];
    const float xx = 2 * x * x, yy = 2 * y * y, zz = 2 * z * z, xy = 2 * x * y, xz = 2 * x * z, yz = 2 * y * z;
    const float wx = 2 * w * x, wy = 2 * w * y, wz = 2 * w * z;
    const Column a = parent->axes[0], b = parent->axes[1], c = parent->axes[2];
    const float *t = local->translation, *s = local->scale;
    return (Global){
        .axes = {(a * (1 - yy - zz) + b * (xy + wz) + c * (xz - wy)) * s[0],
                 (a * (xy - wz) + b * (1 - xx - zz) + c * (yz + wx)) * s[1],
                 (a * (xz + wy) + b * (yz - wx) + c * (1 - xx - yy)) * s[2]},
        .origin = a * t[0] + b * t[1] + c * t[2] + parent->origin,
    };
}

static const Global IDENTITY = {.axes = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

static const Global *global_of(const Scene *scene, ecs_entity_t node) {
    return node ? ecs_get_id(scene->world, node, scene->global) : &IDENTITY;
}

static ecs_entity_t component(ecs_world_t *world, ecs_size_t size, ecs_size_t alignment) {
    return ecs_component_init(world, &(ecs_component_desc_t){.type = {.size = size, .alignment = alignment}});
}

Scene *scene_new(void) {
    Scene *scene = calloc(1, sizeof(Scene));
    ecs_world_t *world = scene->world = ecs_mini();
    scene->local = component(world, sizeof(Local), _Alignof(Local));
    scene->global = component(world, sizeof(Global), _Alignof(Global));
    ecs_query_desc_t query = {.terms = {{scene->local}, {scene->global}, {ecs_id(EcsParent), .oper = EcsNot}},
                              .cache_kind = EcsQueryCacheAuto};
    scene->roots = ecs_query_init(world, &query);
    query.terms[2].oper = EcsAnd;
    query.group_by = EcsParentDepth;
    scene->children = ecs_query_init(world, &query);
    return scene;
}

void scene_free(Scene *scene) {
    ecs_vec_fini_t(NULL, &scene->batches, Batch);
    ecs_fini(scene->world);
    free(scene);
}

/* Spawns `count` nodes straight into the table of their `depth`. Roots have no `parents`. */
void scene_spawn(Scene *scene, int32_t depth, int32_t count, Local *locals, EcsParent *parents, ecs_entity_t *out) {
    ecs_bulk_desc_t bulk = {.count = count, .ids = {scene->local, scene->global}, .data = (void *[]){locals, NULL, parents, NULL}};
    if (depth > 0) {
        bulk.ids[2] = ecs_id(EcsParent);
        bulk.ids[3] = ecs_value_pair(EcsParentDepth, depth);
    }
    memcpy(out, ecs_bulk_init(scene->world, &bulk), (size_t)count * sizeof(ecs_entity_t));
    /* A bulk spawn skips the hook that tells parents of their children. */
    for (int32_t row = 0; depth > 0 && row < count; row++) {
        flecs_add_non_fragmenting_child(scene->world, parents[row].value, out[row]);
    }
}

Local *scene_local(Scene *scene, ecs_entity_t node) { return ecs_get_mut_id(scene->world, node, scene->local); }

void scene_despawn(Scene *scene, ecs_entity_t root) { ecs_delete(scene->world, root); }

void scene_reparent(Scene *scene, ecs_entity_t node, ecs_entity_t parent) {
    ecs_set(scene->world, node, EcsParent, {parent});
}

const float *scene_position(const Scene *scene, ecs_entity_t node) {
    return ecs_is_alive(scene->world, node) ? (const float *)&global_of(scene, node)->origin : NULL;
}

static void list_batches(Scene *scene, ecs_iter_t *it, bool has_parents) {
    const int32_t after = ecs_vec_count(&scene->batches);
    while (ecs_query_next(it)) {
        for (int32_t row = 0; row < it->count; row += BATCH_ROWS) {
            *ecs_vec_append_t(NULL, &scene->batches, Batch) = (Batch){
                .locals = ecs_field(it, Local, 0) + row,
                .globals = ecs_field(it, Global, 1) + row,
                .parents = has_parents ? ecs_field(it, EcsParent, 2) + row : NULL,
                .count = ECS_MIN(BATCH_ROWS, it->count - row),
                .after = after,
            };
        }
    }
}

/* Lists the work of a sweep, for `scene_work`. */
void scene_plan(Scene *scene) {
    ecs_vec_init_if_t(&scene->batches, Batch);
    ecs_vec_clear(&scene->batches);
    scene->next = scene->finished = 0;
    ecs_iter_t it = ecs_query_iter(scene->world, scene->roots);
    list_batches(scene, &it, false);
    for (uint64_t depth = 1; ecs_query_get_group_info(scene->children, depth); depth++) {
        it = ecs_query_iter(scene->world, scene->children);
        ecs_iter_set_group(&it, depth);
        list_batches(scene, &it, true);
    }
}

/* Any number of threads may call this at once. They only read the world's tables. */
void scene_work(Scene *scene) {
    for (int32_t number; (number = scene->next++) < ecs_vec_count(&scene->batches); scene->finished++) {
        const Batch *batch = ecs_vec_get_t(&scene->batches, Batch, number);
        while (scene->finished < batch->after) {
            sched_yield();
        }
        ecs_entity_t last = 0;
        const Global *parent = &IDENTITY;
        for (int32_t row = 0; row < batch->count; row++) {
            if (batch->parents && batch->parents[row].value != last) {
                parent = global_of(scene, last = batch->parents[row].value);
            }
            batch->globals[row] = under(parent, &batch->locals[row]);
        }
    }
}

static void walk(Scene *scene, ecs_entity_t node, const Global *parent) {
    Global *global = ecs_get_mut_id(scene->world, node, scene->global);
    *global = under(parent, scene_local(scene, node));
    const ecs_component_record_t *record = flecs_components_get(scene->world, ecs_childof(node));
    const ecs_vec_t *children = record ? &record->pair->ordered_children : NULL;
    for (int32_t child = 0; children && child < ecs_vec_count(children); child++) {
        walk(scene, *ecs_vec_get_t(children, ecs_entity_t, child), global);
    }
}

/* Updates `node` and all beneath it, if it is still alive. */
void scene_walk(Scene *scene, ecs_entity_t node) {
    if (ecs_is_alive(scene->world, node)) {
        walk(scene, node, global_of(scene, ecs_get_parent(scene->world, node)));
    }
}
