// A crowd walks to a goal and keeps apart, on this program's own threads. The goal is a player's input that arrives
// late, so the game guesses it, rolls back and plays again. It must end as a game that never guessed does.
//
//   crowd [CHARACTERS]

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "jobs.hpp"
#include "tierra.h"

namespace {

constexpr int STEPS = 40, DELAY = 6;
constexpr float STEP_SECONDS = 1.0f / 60, PACE = 1.0f, ELBOW_ROOM = 0.6f;

constexpr const char *WALKER = R"((
    parameters: [Flag("moving", false)],
    layers: [(
        name: "body",
        states: [(name: "idle", motion: Loop("idle")), (name: "walk", motion: Loop("walk"))],
        from_any: [(to: "walk", when: [On("moving")]), (to: "idle")],
    )],
))";

void check(TierraStatus status) {
    if (status != TIERRA_OK) {
        std::fprintf(stderr, "error: %s\n", tierra_last_error());
        std::exit(1);
    }
}

struct Walker {
    uint8_t patience; // The steps that it waits before it sets off.
    float speed;
};

// The player's input for a step.
TierraVec3 goal_at(int step) {
    return {step < STEPS / 2 ? 100.0f : -100.0f, 0, static_cast<float>(step / 7)};
}

struct Steering {
    TierraSpatial neighbours;
    TierraVec3 goal;
};

void steer(const TierraBatch *batch, void *context) {
    const Steering &steering = *static_cast<const Steering *>(context);
    Walker *walkers = static_cast<Walker *>(batch->components[0]);
    for (size_t i = 0; i < batch->count; i++) {
        if (walkers[i].patience > 0) {
            walkers[i].patience--;
            continue;
        }
        TierraVec3 &at = batch->transforms[i].translation;
        float x = steering.goal.x - at.x, z = steering.goal.z - at.z;
        float distance = std::sqrt(x * x + z * z) + 1e-3f;
        x /= distance;
        z /= distance;

        TierraFound near[4];
        size_t count = 0;
        check(tierra_find_nearest(steering.neighbours, at, ELBOW_ROOM, batch->entities[i], near, 4, &count));
        for (size_t n = 0; n < count; n++) {
            x += at.x - (near[n].bounds.min.x + near[n].bounds.max.x) / 2;
            z += at.z - (near[n].bounds.min.z + near[n].bounds.max.z) / 2;
        }
        walkers[i].speed = std::sqrt(x * x + z * z) * PACE;
        at.x += x * PACE * STEP_SECONDS;
        at.z += z * PACE * STEP_SECONDS;
    }
}

class Game {
public:
    Game(Jobs &jobs, uint32_t threads, TierraPrefab character, size_t count)
        : roots(count), walkers(count), moving(count) {
        TierraWorldDef def = tierra_default_world_def();
        def.threads = threads;
        def.run_tasks = Jobs::run;
        def.context = &jobs;
        def.events = TIERRA_EVENT_ENTER_STATE;
        check(tierra_create_world(&def, &world));

        TierraField fields[] = {TIERRA_FIELD(Walker, patience), TIERRA_FIELD(Walker, speed)};
        TierraComponentDef walker_def = {"Walker", sizeof(Walker), fields, 2};
        check(tierra_register_component(world, &walker_def, &walker));
        check(tierra_add_animator(world, "walker", WALKER, character));

        std::vector<TierraTransform> places(count, tierra_identity());
        for (size_t i = 0; i < count; i++) {
            places[i].translation = {static_cast<float>(i % 64) * 0.7f, 0, static_cast<float>(i / 64) * 0.7f};
            walkers[i].patience = static_cast<uint8_t>(i * 7 % 30);
        }
        TierraBox body = {{-0.2f, 0, -0.2f}, {0.2f, 1.8f, 0.2f}};
        check(tierra_spawn_prefabs(world, character, count, places.data(), roots.data(), nullptr));
        check(tierra_set_components(world, walker, roots.data(), count, walkers.data()));
        check(tierra_set_bounds(world, roots.data(), count, &body, 1));
        check(tierra_start_animator(world, "walker", roots.data(), count, nullptr));
    }

    Game(const Game &) = delete;
    Game &operator=(const Game &) = delete;
    ~Game() { check(tierra_destroy_world(world)); }

    void step(TierraVec3 goal) {
        Steering steering = {{}, goal};
        TierraQueryDef query = {};
        query.with = &walker;
        query.with_count = 1;
        query.has_transforms = true;
        check(tierra_create_spatial(world, 1, &steering.neighbours));
        check(tierra_for_each(world, &query, steer, &steering));
        check(tierra_destroy_spatial(steering.neighbours));

        check(tierra_get_components(world, walker, roots.data(), roots.size(), walkers.data()));
        for (size_t i = 0; i < roots.size(); i++) moving[i] = walkers[i].speed > 0.1f ? 1.0f : 0.0f;
        check(tierra_set_parameters(world, "moving", roots.data(), roots.size(), moving.data()));
        check(tierra_step(world));
    }

    // What a renderer and a sound system would be given.
    void present() {
        size_t count = 0;
        TierraMove moves[256];
        do {
            check(tierra_take_moves(world, moves, 256, &count));
            moved += count;
        } while (count == 256);
        TierraEvent events[256];
        do {
            check(tierra_take_events(world, events, 256, &count));
            for (size_t i = 0; i < count; i++) transitions += !events[i].is_replayed;
        } while (count == 256);

        auto pose = [&] { return tierra_get_skin_matrices(world, roots.data(), roots.size(), skins.data(), skins.size(), &count); };
        if (pose() == TIERRA_ERROR_CAPACITY) {
            skins.resize(count);
            check(pose());
        }
    }

    uint64_t checksum() {
        uint64_t sum = 0;
        check(tierra_checksum(world, &sum));
        return sum;
    }

    TierraWorld world = {};
    std::vector<TierraMatrix> skins;
    size_t moved = 0, transitions = 0;

private:
    TierraComponent walker = {};
    std::vector<TierraEntity> roots;
    std::vector<Walker> walkers;
    std::vector<float> moving;
};

} // namespace

int main(int count, char **arguments) {
    size_t characters = count > 1 ? std::strtoul(arguments[1], nullptr, 10) : 10000;
    TierraPrefab character;
    check(tierra_create_character(&character));
    Jobs jobs(4);
    Game guessing(jobs, 4, character, characters), knowing(jobs, 1, character, characters);
    check(tierra_destroy_prefab(character));

    // The input of step `n` arrives in step `n + DELAY`. Until then the last one stands for it.
    TierraSnapshot confirmed;
    check(tierra_create_snapshot(&confirmed));
    check(tierra_take_snapshot(guessing.world, confirmed));
    for (int known = 0; known < STEPS; known++) {
        check(tierra_restore(guessing.world, confirmed));
        guessing.step(goal_at(known));
        check(tierra_take_snapshot(guessing.world, confirmed));
        for (int guessed = known + 1; guessed < STEPS && guessed <= known + DELAY; guessed++) {
            guessing.step(goal_at(known));
        }
        guessing.present();
        knowing.step(goal_at(known));
    }
    check(tierra_destroy_snapshot(confirmed));

    uint64_t rolled_back = guessing.checksum(), straight = knowing.checksum();
    std::printf("%zu moves, %zu transitions, %zu skin matrices a frame\n", guessing.moved, guessing.transitions, guessing.skins.size());
    std::printf("rolled back %016" PRIx64 ", straight %016" PRIx64 "\n", rolled_back, straight);
    return rolled_back == straight ? 0 : 1;
}
