// Stands for a game's own job system.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "tierra.h"

class Jobs {
public:
    // The thread that calls `run` works too, and is one of the `threads`.
    explicit Jobs(uint32_t threads) {
        for (uint32_t i = 1; i < threads; i++) {
            workers.emplace_back([this] {
                std::unique_lock lock(mutex);
                while (!is_closing) {
                    work(lock);
                    changed.wait(lock, [this] { return is_closing || started < count; });
                }
            });
        }
    }

    ~Jobs() {
        {
            std::lock_guard lock(mutex);
            is_closing = true;
        }
        changed.notify_all();
        for (std::thread &worker : workers) worker.join();
    }

    // A TierraRunTasks.
    static void run(TierraTask task, void *task_context, uint32_t count, void *context) {
        Jobs &jobs = *static_cast<Jobs *>(context);
        std::unique_lock lock(jobs.mutex);
        jobs.task = task;
        jobs.task_context = task_context;
        jobs.count = count;
        jobs.started = jobs.finished = 0;
        jobs.changed.notify_all();
        jobs.work(lock);
        jobs.changed.wait(lock, [&] { return jobs.finished == jobs.count; });
    }

private:
    void work(std::unique_lock<std::mutex> &lock) {
        while (started < count) {
            uint32_t index = started++;
            lock.unlock();
            task(index, task_context);
            lock.lock();
            if (++finished == count) changed.notify_all();
        }
    }

    std::mutex mutex;
    std::condition_variable changed;
    TierraTask task = nullptr;
    void *task_context = nullptr;
    uint32_t count = 0, started = 0, finished = 0;
    bool is_closing = false;
    std::vector<std::thread> workers;
};
