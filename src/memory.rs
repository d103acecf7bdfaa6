//! How much memory this process may take, so that too large an input is refused and not attempted.

use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The least of the machine's memory, its container's limit, and the process's own limits.
pub(crate) fn usable_bytes() -> u64 {
    static USABLE: LazyLock<u64> = LazyLock::new(|| {
        let (mut system, own) = (System::new(), sysinfo::get_current_pid().ok());
        system.refresh_memory();
        let only_own = ProcessesToUpdate::Some(own.as_slice());
        system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
        let groups =
            [system.cgroup_limits(), own.and_then(|own| system.process(own)?.cgroup_limits())];
        let limits = groups.into_iter().flatten().map(|group| group.total_memory);
        limits.chain(address_space()).fold(system.total_memory(), u64::min)
    });
    *USABLE
}

/// What `ulimit` leaves for data. Code, drivers, stacks and the allocator's reserves count too.
#[cfg(unix)]
fn address_space() -> Option<u64> {
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|limit| limit.get_soft().ok());
    limits.into_iter().flatten().min().map(|limit| limit / 4 * 3)
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}

/// Why something that takes `needed` bytes is not attempted, if it is not.
pub(crate) fn past_memory(needed: u64) -> Option<String> {
    shortage(needed, usable_bytes())
}

pub(crate) fn shortage(needed: u64, usable: u64) -> Option<String> {
    let [needed_gib, usable_gib] = [needed, usable].map(|bytes| bytes as f64 / f64::from(1 << 30));
    (needed > usable).then(|| {
        format!("it needs about {needed_gib:.1} GiB, and the usable memory is {usable_gib:.1} GiB")
    })
}
