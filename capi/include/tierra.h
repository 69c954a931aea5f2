// Tierra's C API. docs/c-api.md is the guide. This file is generated from capi/src by `make header`.
//
// Errors. A call that can fail returns a TierraStatus, and tierra_last_error() says why. Unless the status is
// TIERRA_ERROR_REFUSED or TIERRA_ERROR_INTERNAL, a call that fails changes no world. It may have written to its outputs.
//
// Pointers. One may be null only where that is said, or if its array is empty. It leads to as many values as its
// count says, which nothing else writes during the call, and no output overlaps another argument. Text is UTF-8 and
// ends with a NUL. Nothing is kept after the call, but for a world's `context`.
//
// Lists. A call with `out`, `capacity` and `count` sets *count to the length of its whole result. If that is more
// than `capacity`, it returns TIERRA_ERROR_CAPACITY.
//
// Threads. Any thread may make any call. Those that only read may overlap: tierra_get_*, tierra_is_*, tierra_has_*,
// tierra_count_*, tierra_find_* and tierra_cast_ray. Any other overlap on one id gives TIERRA_ERROR_BUSY.
// A callback must not throw or jump out.

#ifndef TIERRA_H
#define TIERRA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An entity's index, which is dense and so suits an array. Messages write an entity as its index, `v` and a generation.
#define TIERRA_INDEX(entity) ((uint32_t)(entity))

// The TierraField for a member of a struct.
#define TIERRA_FIELD(Type, member) {offsetof(Type, member), sizeof(((Type *)0)->member)}

// An entity is about to be despawned.
#define TIERRA_EVENT_DESPAWN 1

// A playback has reached the marker `name`.
#define TIERRA_EVENT_MARKER 2

// A looping playback has passed from one lap to another.
#define TIERRA_EVENT_WRAP 4

// A playback has reached its end.
#define TIERRA_EVENT_FINISH 8

// A playback was stopped, or has faded out.
#define TIERRA_EVENT_STOP 16

// An animator's `layer` enters the state `name`.
#define TIERRA_EVENT_ENTER_STATE 32

// An animator's `layer` leaves the state `name`.
#define TIERRA_EVENT_LEAVE_STATE 64

// A track has three floats a key.
#define TIERRA_TRACK_TRANSLATION 0

// A track has four floats a key: x, y, z and w.
#define TIERRA_TRACK_ROTATION 1

// A track has three floats a key.
#define TIERRA_TRACK_SCALE 2

// A playback ends, and leaves its last pose.
#define TIERRA_LOOP_ONCE 0

// A playback starts again.
#define TIERRA_LOOP_CYCLE 1

// A playback goes back and forth.
#define TIERRA_LOOP_YOYO 2

// What every call that can fail returns. `tierra_last_error` says more.
typedef enum TierraStatus {
    // It worked.
    TIERRA_OK = 0,
    // A pointer is null or misaligned, text is not UTF-8, or a value makes no sense.
    TIERRA_ERROR_ARGUMENT = 1,
    // An id is zero, or names nothing of its kind that exists now.
    TIERRA_ERROR_STALE = 2,
    // Another call is using what an id names: on another thread, or around this callback.
    TIERRA_ERROR_BUSY = 3,
    // There is no such name, component or index.
    TIERRA_ERROR_NOT_FOUND = 4,
    // The result needs a longer array, and `*count` says how long.
    TIERRA_ERROR_CAPACITY = 5,
    // A file could not be read, written or understood.
    TIERRA_ERROR_FILE = 6,
    // The call did its work but for one part, such as writing a transform that is not finite.
    TIERRA_ERROR_REFUSED = 7,
    // There are too many of something.
    TIERRA_ERROR_LIMIT = 8,
    // A fault of the engine. The call may be half done.
    TIERRA_ERROR_INTERNAL = 9,
} TierraStatus;

// A point, a direction or a scale.
typedef struct TierraVec3 {
    float x;
    float y;
    float z;
} TierraVec3;

// A rotation. A world brings it to unit length, and refuses one of no length.
typedef struct TierraQuat {
    float x;
    float y;
    float z;
    float w;
} TierraQuat;

// Where a node is relative to its parent: scaled, then rotated, then translated.
typedef struct TierraTransform {
    struct TierraVec3 translation;
    struct TierraQuat rotation;
    struct TierraVec3 scale;
} TierraTransform;

// A tree with its names, skins and clips, which any number of worlds can spawn. Its nodes are numbered from 0, the
// root, and so are its clips.
typedef struct TierraPrefab {
    // 0 names none.
    uint64_t id;
} TierraPrefab;

// One node for `tierra_create_prefab`.
typedef struct TierraNodeDef {
    // An earlier node. The first has none, and this is not read.
    uint32_t parent;
    // Relative to that.
    struct TierraTransform transform;
    // It may be null.
    const char *name;
} TierraNodeDef;

// Keys for one property of one node, between which it moves evenly.
typedef struct TierraTrackDef {
    // The node that it drives.
    uint32_t node;
    // One of the `TIERRA_TRACK_` values.
    uint32_t property;
    // Each key's time, ascending, in seconds.
    const float *times;
    // The floats of each key in turn.
    const float *values;
    // How many keys there are.
    size_t key_count;
} TierraTrackDef;

// One of Tierra's tasks.
typedef void (*TierraTask)(uint32_t index, void *task_context);

// Calls `task(index, task_context)` once for each index below `count`, and returns when all of those calls have.
//
// They may run on any threads, the caller's too, in any order or one after the other. No task waits for another,
// and a world has one call of this under way at a time.
typedef void (*TierraRunTasks)(TierraTask task, void *task_context, uint32_t count, void *context);

// Start from `tierra_default_world_def`.
typedef struct TierraWorldDef {
    // The time that a step simulates. The default is a sixtieth of a second. Saves and checksums do not have it.
    uint64_t step_nanoseconds;
    // How many tasks can run at once, up to 1,024. The default, 0, is one for each core.
    uint32_t threads;
    // The host's job system. If it is null, as by default, the world starts threads of its own.
    TierraRunTasks run_tasks;
    // What `run_tasks` is given last.
    void *context;
    // The `TIERRA_EVENT_` bits of the events to keep for `tierra_take_events`. By default none.
    uint32_t events;
    // Has `tierra_propagate` pose every rig and store all joints' matrices. By default a joint is posed when it is
    // read, which is quicker unless most are. No result changes.
    bool stores_joints;
} TierraWorldDef;

// Entities in one hierarchy, with their components and animation.
typedef struct TierraWorld {
    // 0 names none.
    uint64_t id;
} TierraWorld;

// One member of a struct. `TIERRA_FIELD(Type, member)` makes it.
typedef struct TierraField {
    // In bytes, from the struct's start.
    size_t offset;
    // In bytes.
    size_t size;
} TierraField;

// A struct of plain values: no pointers, which no snapshot or save could follow.
typedef struct TierraComponentDef {
    // What save files know it by. The engine's own, such as `Transform`, `Camera` and `Bounds`, are taken.
    const char *name;
    // Its `sizeof`, up to 65,536. A tag has 0. A save file that has it with another size is refused.
    size_t size;
    // Its members. The bytes between them are kept as zeros, so that padding cannot change a checksum.
    const struct TierraField *fields;
    // How many those are.
    size_t field_count;
} TierraComponentDef;

// A type of struct that the entities of one world can carry, one value each.
typedef struct TierraComponent {
    // That world.
    struct TierraWorld world;
    // Its position among the world's.
    uint64_t index;
} TierraComponent;

// The id of a node in a world. It is never 0, and once its entity is despawned it finds nothing. It is the same on
// every machine, so it may be kept in a component.
typedef uint64_t TierraEntity;

// What a node of a prefab is.
typedef struct TierraNode {
    // The root's is 0.
    uint32_t parent;
    // How many matrices `tierra_get_skin_matrices` gives for it, or 0 if it has no skin.
    uint32_t joint_count;
    // Whether it has a mesh.
    bool has_mesh;
} TierraNode;

// An affine matrix, as its four columns.
typedef struct TierraMatrix {
    struct TierraVec3 x_axis;
    struct TierraVec3 y_axis;
    struct TierraVec3 z_axis;
    struct TierraVec3 translation;
} TierraMatrix;

// Names a running playback. It is the same on every machine, so it may be kept in a component.
typedef struct TierraPlayback {
    // The entity that it plays on.
    TierraEntity entity;
    // Tells it from that entity's others.
    uint64_t serial;
} TierraPlayback;

// Something that happened. Its texts are never null, and last as long as the world.
typedef struct TierraEvent {
    // One of the `TIERRA_EVENT_` bits.
    uint32_t kind;
    // Whether its step had run before and was rolled back, so that a sound has been played already.
    bool is_replayed;
    // The step that sent it; between steps, the next one.
    uint64_t step;
    // Whom it concerns.
    TierraEntity entity;
    // The playback that it concerns, or zeros.
    struct TierraPlayback playback;
    // The marker or the state.
    const char *name;
    // The animator's layer.
    const char *layer;
} TierraEvent;

// An entity that is new, has moved, was shown or hidden, or is gone.
typedef struct TierraMove {
    // The entity.
    TierraEntity entity;
    // Its world matrix. If it is gone, its last.
    struct TierraMatrix matrix;
    // Whether neither it nor any ancestor is hidden.
    bool is_visible;
    // Whether it has been despawned, or a restore or a load has taken it away.
    bool is_gone;
} TierraMove;

// Start from `tierra_default_playback_def`.
typedef struct TierraPlaybackDef {
    // The prefab that has the clip.
    struct TierraPrefab prefab;
    // The clip's number there.
    uint32_t clip;
    // One of the `TIERRA_LOOP_` values. By default it plays once.
    uint32_t looping;
    // Multiplies its pace. With a negative speed it starts at the end.
    float speed;
    // Starts it this many seconds in.
    float phase;
    // From 0 to 1, where more counts as 1, blends it with the other weighted playbacks of its layer. If it is negative, as by default, it has no
    // weight, and the latest started wins.
    float weight;
    // Takes over from the other playbacks of its layer in this many seconds. If it is negative, as by default, they go on.
    float cross_fade;
    // Puts it above the playbacks of lower layers.
    uint8_t layer;
    // Has it drive only the node of this name and all beneath it. It may be null.
    const char *mask;
    // Takes the travel of the node of this name out of the pose, and moves the entity by it. It may be null.
    const char *root_motion;
} TierraPlaybackDef;

// How a playback stands.
typedef struct TierraPlaybackState {
    // The lap that it is in, from 0.
    int64_t lap;
    // Where it is in the clip.
    float seconds;
    // As far as it has faded. It is negative if it has none.
    float weight;
    // Whether it is paused.
    bool is_paused;
} TierraPlaybackState;

// Which entities `tierra_for_each` visits. Zeros are the defaults.
typedef struct TierraQueryDef {
    // What they all have.
    const struct TierraComponent *with;
    // How many those are.
    size_t with_count;
    // What none has.
    const struct TierraComponent *without;
    // How many those are.
    size_t without_count;
    // Whether batches have the entities' transforms.
    bool has_transforms;
} TierraQueryDef;

// Up to 1,024 entities, with an element of each array for each. What is written to the arrays is kept.
typedef struct TierraBatch {
    // How many they are.
    size_t count;
    // Their ids, in the order of their indices.
    const TierraEntity *entities;
    // Their own transforms, without what clips do to them. It is null unless the query asks for it.
    struct TierraTransform *transforms;
    // An array of each component of the query's `with`, aligned to 64 bytes.
    void *const *components;
} TierraBatch;

// Works on a batch. It is called on many threads at once.
typedef void (*TierraVisit)(const struct TierraBatch *batch, void *context);

// All of a world's simulation state at one moment. Keep a few and take them again in turn: that copies only what has changed.
typedef struct TierraSnapshot {
    // 0 names none.
    uint64_t id;
} TierraSnapshot;

// A box along the axes.
typedef struct TierraBox {
    // Its least corner.
    struct TierraVec3 min;
    // Its greatest.
    struct TierraVec3 max;
} TierraBox;

// The boxes of a world's entities as they were at one moment. Any number of threads can search it at once, in a
// `TierraVisit` too. Results are in the same order on every run and after a rollback.
typedef struct TierraSpatial {
    // 0 names none.
    uint64_t id;
} TierraSpatial;

// An entity that a search found.
typedef struct TierraFound {
    // The entity.
    TierraEntity entity;
    // Its box in the world.
    struct TierraBox bounds;
} TierraFound;

// Where a ray met a box.
typedef struct TierraHit {
    // Its entity, or 0 if the ray met none.
    TierraEntity entity;
    // From the ray's origin.
    float distance;
    // In the world.
    struct TierraVec3 point;
} TierraHit;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why this thread's last failed call failed, in UTF-8. It lasts until its next one, and is never null.
const char *tierra_last_error(void);

// The transform that changes nothing.
struct TierraTransform tierra_identity(void);

// Imports the default scene of a `.glb` or `.gltf` file. Node 0 is a root added above the scene's.
enum TierraStatus tierra_load_gltf(const char *path, struct TierraPrefab *prefab);

// `tierra_load_gltf` for a file in memory that needs no other. `label` stands for its name.
enum TierraStatus tierra_load_gltf_bytes(const char *label,
                                         const uint8_t *bytes,
                                         size_t size,
                                         struct TierraPrefab *prefab);

// The built-in character, whose root has a skin. Its clips are `walk`, `run`, `idle`, `wave`, `attack` and `die`.
enum TierraStatus tierra_create_character(struct TierraPrefab *prefab);

// A prefab of your own nodes. Save files know its clips by `name`, which no other prefab may have.
enum TierraStatus tierra_create_prefab(const char *name,
                                       const struct TierraNodeDef *nodes,
                                       size_t count,
                                       struct TierraPrefab *prefab);

// Frees a prefab. Its instances stay.
enum TierraStatus tierra_destroy_prefab(struct TierraPrefab prefab);

// Adds a clip to a prefab, before any world has that. `clip` gets its number, and may be null.
enum TierraStatus tierra_add_clip(struct TierraPrefab prefab,
                                  const char *name,
                                  const struct TierraTrackDef *tracks,
                                  size_t count,
                                  uint32_t *clip);

// Has a clip send a `TIERRA_EVENT_MARKER` at one of its times. Call it before any world has the prefab.
enum TierraStatus tierra_add_marker(struct TierraPrefab prefab,
                                    uint32_t clip,
                                    const char *name,
                                    float seconds);

// The defaults.
struct TierraWorldDef tierra_default_world_def(void);

// An empty world.
enum TierraStatus tierra_create_world(const struct TierraWorldDef *def, struct TierraWorld *world);

// Frees a world and all that is in it.
enum TierraStatus tierra_destroy_world(struct TierraWorld world);

// Runs one step: animators take their transitions, and playbacks advance.
enum TierraStatus tierra_step(struct TierraWorld world);

// Stores every world matrix that is out of date, in parallel. It changes no result, only what reading costs.
enum TierraStatus tierra_propagate(struct TierraWorld world);

// The number of the next step, from 0.
enum TierraStatus tierra_get_step(struct TierraWorld world, uint64_t *out);

// How many entities are alive.
enum TierraStatus tierra_count_entities(struct TierraWorld world, size_t *out);

// Adds a type of component to a world. Its values are in snapshots, checksums and save files.
enum TierraStatus tierra_register_component(struct TierraWorld world,
                                            const struct TierraComponentDef *def,
                                            struct TierraComponent *out);

// Gives each entity its element of the array `values`, in place of any that it had. For a tag, `values` is not read.
enum TierraStatus tierra_set_components(struct TierraWorld world,
                                        struct TierraComponent component,
                                        const TierraEntity *entities,
                                        size_t count,
                                        const void *values);

// Fills the array `out` with each entity's value. It is an error if one has none.
enum TierraStatus tierra_get_components(struct TierraWorld world,
                                        struct TierraComponent component,
                                        const TierraEntity *entities,
                                        size_t count,
                                        void *out);

// Takes a component from those of the entities that have it.
enum TierraStatus tierra_remove_components(struct TierraWorld world,
                                           struct TierraComponent component,
                                           const TierraEntity *entities,
                                           size_t count);

// Whether an entity has a component.
enum TierraStatus tierra_has_component(struct TierraWorld world,
                                       struct TierraComponent component,
                                       TierraEntity entity,
                                       bool *out);

// How many nodes a prefab has.
enum TierraStatus tierra_count_nodes(struct TierraPrefab prefab, uint32_t *out);

// The number of the first node with this name.
enum TierraStatus tierra_find_node(struct TierraPrefab prefab, const char *name, uint32_t *out);

// The number of the node that has this index in the glTF file's `nodes`, for a host that reads the meshes itself.
enum TierraStatus tierra_find_gltf_node(struct TierraPrefab prefab,
                                        uint32_t index,
                                        uint32_t *out);

// The number of the clip with this name.
enum TierraStatus tierra_find_clip(struct TierraPrefab prefab, const char *name, uint32_t *out);

// What a node is.
enum TierraStatus tierra_get_node(struct TierraPrefab prefab, uint32_t node, struct TierraNode *out);

// A node's name, as a list of bytes that ends with a NUL. It is empty if the node has none.
enum TierraStatus tierra_get_node_name(struct TierraPrefab prefab,
                                       uint32_t node,
                                       char *out,
                                       size_t capacity,
                                       size_t *count);

// How many clips a prefab has.
enum TierraStatus tierra_count_clips(struct TierraPrefab prefab, uint32_t *out);

// How long a clip lasts.
enum TierraStatus tierra_get_clip_seconds(struct TierraPrefab prefab, uint32_t clip, float *out);

// A clip's name, as a list of bytes that ends with a NUL.
enum TierraStatus tierra_get_clip_name(struct TierraPrefab prefab,
                                       uint32_t clip,
                                       char *out,
                                       size_t capacity,
                                       size_t *count);

// Sets each entity's transform relative to its parent, in parallel. Clips override the parts that they drive.
enum TierraStatus tierra_set_transforms(struct TierraWorld world,
                                        const TierraEntity *entities,
                                        size_t count,
                                        const struct TierraTransform *values);

// Sets only their translations.
enum TierraStatus tierra_set_translations(struct TierraWorld world,
                                          const TierraEntity *entities,
                                          size_t count,
                                          const struct TierraVec3 *values);

// Sets only their rotations.
enum TierraStatus tierra_set_rotations(struct TierraWorld world,
                                       const TierraEntity *entities,
                                       size_t count,
                                       const struct TierraQuat *values);

// Each entity's transform relative to its parent, as animated.
enum TierraStatus tierra_get_transforms(struct TierraWorld world,
                                        const TierraEntity *entities,
                                        size_t count,
                                        struct TierraTransform *out);

// Each entity's matrix relative to the world. It is never out of date, and after `tierra_propagate` is a look-up.
enum TierraStatus tierra_get_world_matrices(struct TierraWorld world,
                                            const TierraEntity *entities,
                                            size_t count,
                                            struct TierraMatrix *out);

// Checks a state machine, given as RON, against a prefab's clips, and adds it to a world under `name`. It replaces
// any of that name.
enum TierraStatus tierra_add_animator(struct TierraWorld world,
                                      const char *name,
                                      const char *ron,
                                      struct TierraPrefab prefab);

// Has the animator `name` choose the clips of the roots of some instances, from the next step on. `phases` may be null.
// Otherwise each is the fraction of a cycle at which its character starts, so that a crowd is out of step.
//
// That step is the first to play the clips, and returns `TIERRA_ERROR_REFUSED` if an entity has another skeleton.
enum TierraStatus tierra_start_animator(struct TierraWorld world,
                                        const char *name,
                                        const TierraEntity *entities,
                                        size_t count,
                                        const float *phases);

// Takes their animators from those of the entities that have one. The playbacks that those started go on.
enum TierraStatus tierra_stop_animator(struct TierraWorld world, const TierraEntity *entities, size_t count);

// Sets a parameter of each entity's animator. A flag is on, and a trigger is fired, by any value but 0. Setting the value
// that is there costs little.
enum TierraStatus tierra_set_parameters(struct TierraWorld world,
                                        const char *name,
                                        const TierraEntity *entities,
                                        size_t count,
                                        const float *values);

// The name of the state that a layer of an entity's animator is in, once it has had a step. It lasts as long as the world.
enum TierraStatus tierra_get_animator_state(struct TierraWorld world,
                                            TierraEntity entity,
                                            const char *layer,
                                            const char **out);

// Takes up to `capacity` of the events that the world's definition asked for, oldest first. Call it until it gives fewer.
enum TierraStatus tierra_take_events(struct TierraWorld world,
                                     struct TierraEvent *out,
                                     size_t capacity,
                                     size_t *count);

// Takes up to `capacity` of the entities that are new, gone, elsewhere, shown or hidden since they were last taken, whether by an edit,
// a parent, a clip or a rollback. Call it until it gives fewer. At first all are new.
//
// It leaves out the nodes of a skinned model that have no mesh. One that is gone comes before the next to have its index.
// After a restore, a spawn may get an id that you know: if it is in the same place, there is nothing to tell.
enum TierraStatus tierra_take_moves(struct TierraWorld world,
                                    struct TierraMove *out,
                                    size_t capacity,
                                    size_t *count);

// The defaults, for a clip of a prefab.
struct TierraPlaybackDef tierra_default_playback_def(struct TierraPrefab prefab, uint32_t clip);

// Starts a clip on the root of an instance. It stays at its phase through the next step, and runs from then on.
// `playback` may be null.
enum TierraStatus tierra_play(struct TierraWorld world,
                              TierraEntity entity,
                              const struct TierraPlaybackDef *def,
                              struct TierraPlayback *playback);

// How a playback stands. One that has ended is stale.
enum TierraStatus tierra_get_playback(struct TierraWorld world,
                                      struct TierraPlayback playback,
                                      struct TierraPlaybackState *out);

// Changes a playback's speed, with no jump.
enum TierraStatus tierra_set_playback_speed(struct TierraWorld world,
                                            struct TierraPlayback playback,
                                            float speed);

// Takes a playback's weight evenly to another value, or at once if `seconds` is 0.
enum TierraStatus tierra_fade_playback(struct TierraWorld world,
                                       struct TierraPlayback playback,
                                       float weight,
                                       float seconds);

// Freezes a playback, or has it go on.
enum TierraStatus tierra_pause_playback(struct TierraWorld world,
                                        struct TierraPlayback playback,
                                        bool is_paused);

// Goes to a time of the clip, skipping the markers on the way.
enum TierraStatus tierra_seek_playback(struct TierraWorld world,
                                       struct TierraPlayback playback,
                                       float seconds);

// Stops a playback once it has faded out over `seconds`, or at once if that is 0.
enum TierraStatus tierra_stop_playback(struct TierraWorld world,
                                       struct TierraPlayback playback,
                                       float seconds);

// For each of some entities with a skinned mesh in turn, the matrix of each of its skin's joints, which takes rest
// vertices into the world. They are posed in parallel. A joint that was despawned leaves its vertices at rest.
//
// They are for drawing: their last bits may differ between machines.
enum TierraStatus tierra_get_skin_matrices(struct TierraWorld world,
                                           const TierraEntity *entities,
                                           size_t entity_count,
                                           struct TierraMatrix *out,
                                           size_t capacity,
                                           size_t *count);

// The weights of the morph targets of an entity's mesh, as animated.
enum TierraStatus tierra_get_morph_weights(struct TierraWorld world,
                                           TierraEntity entity,
                                           float *out,
                                           size_t capacity,
                                           size_t *count);

// Calls `visit`, in parallel and in any order, for batches of all entities that match.
//
// The world is busy meanwhile, so `visit` can use only its batch, spatial indices and data of the host's. A transform
// that is not finite is left as it was, and reported as refused.
enum TierraStatus tierra_for_each(struct TierraWorld world,
                                  const struct TierraQueryDef *query,
                                  TierraVisit visit,
                                  void *context);

// An empty snapshot.
enum TierraStatus tierra_create_snapshot(struct TierraSnapshot *snapshot);

// Frees a snapshot.
enum TierraStatus tierra_destroy_snapshot(struct TierraSnapshot snapshot);

// Copies a world's state into a snapshot: ids, links, transforms, components, animation and time.
enum TierraStatus tierra_take_snapshot(struct TierraWorld world, struct TierraSnapshot snapshot);

// Makes a world what it was in a snapshot. Old ids work again, and new spawns get the ids that they got the first time.
enum TierraStatus tierra_restore(struct TierraWorld world,
                                 struct TierraSnapshot snapshot);

// A hash of all that a snapshot holds. It costs what changed since the last call, and is the same on every platform and
// at any number of threads.
enum TierraStatus tierra_checksum(struct TierraWorld world,
                                  uint64_t *out);

// Writes all that a snapshot holds to a file, which is replaced in one piece or not at all.
enum TierraStatus tierra_save(struct TierraWorld world, const char *path);

// Replaces a world's state with that of a save file. The world must have its components, prefabs and animators.
enum TierraStatus tierra_load(struct TierraWorld world,
                              const char *path);

// The bytes that `tierra_save` writes.
enum TierraStatus tierra_save_bytes(struct TierraWorld world, uint8_t *out, size_t capacity, size_t *count);

// `tierra_load` from memory.
enum TierraStatus tierra_load_bytes(struct TierraWorld world, const uint8_t *bytes, size_t size);

// Gives entities a box in their own space, on the `layers` whose bits are set. A null box takes theirs away.
enum TierraStatus tierra_set_bounds(struct TierraWorld world,
                                    const TierraEntity *entities,
                                    size_t count,
                                    const struct TierraBox *bounds,
                                    uint32_t layers);

// The boxes that are on any of the `layers`, as they are now. It costs what has moved since the last one, if that has been
// destroyed by now. Otherwise it makes a copy too.
enum TierraStatus tierra_create_spatial(struct TierraWorld world,
                                        uint32_t layers,
                                        struct TierraSpatial *spatial);

// Frees a spatial index.
enum TierraStatus tierra_destroy_spatial(struct TierraSpatial spatial);

// The boxes within `radius` of `center`, in the order of their entities' indices.
enum TierraStatus tierra_find_in_sphere(struct TierraSpatial spatial,
                                        struct TierraVec3 center,
                                        float radius,
                                        struct TierraFound *out,
                                        size_t capacity,
                                        size_t *count);

// The boxes that touch `region`, in the order of their entities' indices.
enum TierraStatus tierra_find_in_box(struct TierraSpatial spatial,
                                     struct TierraBox region,
                                     struct TierraFound *out,
                                     size_t capacity,
                                     size_t *count);

// Up to `capacity` boxes within `radius` of `point`, the nearest first, but for that of `ignored`, which may be 0.
enum TierraStatus tierra_find_nearest(struct TierraSpatial spatial,
                                      struct TierraVec3 point,
                                      float radius,
                                      TierraEntity ignored,
                                      struct TierraFound *out,
                                      size_t capacity,
                                      size_t *count);

// The first box within `reach` along a ray, but for that of `ignored`, which may be 0. `direction` may have any length.
enum TierraStatus tierra_cast_ray(struct TierraSpatial spatial,
                                  struct TierraVec3 origin,
                                  struct TierraVec3 direction,
                                  float reach,
                                  TierraEntity ignored,
                                  struct TierraHit *out);

// Adds an entity as the last child of `parent`, or as a root if that is 0. A null `transform` is the identity.
enum TierraStatus tierra_spawn(struct TierraWorld world,
                               TierraEntity parent,
                               const struct TierraTransform *transform,
                               TierraEntity *out);

// Adds `count` instances of a prefab.
//
// Each of the arrays may be null. `transforms` has one for each root, in place of the prefab's own, and `roots` gets
// their ids. `nodes` gets the ids of all the nodes of each instance in turn.
enum TierraStatus tierra_spawn_prefabs(struct TierraWorld world,
                                       struct TierraPrefab prefab,
                                       size_t count,
                                       const struct TierraTransform *transforms,
                                       TierraEntity *roots,
                                       TierraEntity *nodes);

// Adds the clips and skins of a prefab, as spawning it does. A world needs those of a save file before it loads that.
enum TierraStatus tierra_add_prefab(struct TierraWorld world,
                                    struct TierraPrefab prefab);

// Removes entities and everything beneath them. They may repeat or lie beneath each other.
enum TierraStatus tierra_despawn(struct TierraWorld world, const TierraEntity *entities, size_t count);

// Whether an id, which may be any number, names a living entity.
enum TierraStatus tierra_is_alive(struct TierraWorld world, TierraEntity entity, bool *out);

// Makes `child` the last child of `parent`, or a root if that is 0. It keeps its local transform, unless it
// `stays_in_place`.
enum TierraStatus tierra_reparent(struct TierraWorld world,
                                  TierraEntity child,
                                  TierraEntity parent,
                                  bool stays_in_place);

// An entity's parent, or 0.
enum TierraStatus tierra_get_parent(struct TierraWorld world, TierraEntity entity, TierraEntity *out);

// An entity's children, in the order added.
enum TierraStatus tierra_get_children(struct TierraWorld world,
                                      TierraEntity entity,
                                      TierraEntity *out,
                                      size_t capacity,
                                      size_t *count);

// The entity for one of the nodes of a prefab with clips or skins, in the instance that `entity` is part of.
enum TierraStatus tierra_get_joint(struct TierraWorld world,
                                   TierraEntity entity,
                                   uint32_t node,
                                   TierraEntity *out);

// Names an entity. Names need not be unique.
enum TierraStatus tierra_set_name(struct TierraWorld world, TierraEntity entity, const char *name);

// The first entity of this name at any depth beneath `top`.
enum TierraStatus tierra_find_descendant(struct TierraWorld world,
                                         TierraEntity top,
                                         const char *name,
                                         TierraEntity *out);

// Shows or hides an entity. Hiding it hides everything beneath it.
enum TierraStatus tierra_set_visible(struct TierraWorld world, TierraEntity entity, bool is_visible);

// Whether neither an entity nor any ancestor is hidden.
enum TierraStatus tierra_is_visible(struct TierraWorld world, TierraEntity entity, bool *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TIERRA_H */
