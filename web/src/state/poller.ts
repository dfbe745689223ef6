/** Calls `poll`, which answers how many milliseconds to wait before the next call, or null for no next call. */
export function createPoller(poll: () => Promise<number | null>) {
  let state: "idle" | "polling" | "outdated" | "stopped" = "idle";
  let timer: ReturnType<typeof setTimeout> | undefined;

  function unschedule() {
    clearTimeout(timer);
    document.removeEventListener("visibilitychange", pollWhenVisible);
  }

  function pollWhenVisible() {
    if (document.hidden) document.addEventListener("visibilitychange", pollWhenVisible);
    else pollNow();
  }

  function scheduleNext(waitMs: number | null) {
    if (state === "stopped") return;
    const wait = state === "outdated" ? 0 : waitMs;
    state = "idle";
    if (wait !== null) timer = setTimeout(pollWhenVisible, wait);
  }

  function pollNow() {
    // The reply on its way may predate the reason for this call, so another must follow it.
    if (state === "polling") state = "outdated";
    if (state !== "idle") return;
    unschedule();
    state = "polling";
    void poll().then(scheduleNext);
  }

  function stop() {
    state = "stopped";
    unschedule();
  }

  return { pollNow, stop };
}
