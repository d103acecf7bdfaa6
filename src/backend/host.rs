//! The `cpu` backend, and the machine that it is.

use rayon::prelude::*;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::{Elapsed, copy_bandwidth};
use crate::record::{DeviceInfo, DeviceKind, Host};
use crate::spec::{Backend, Limits};

pub(crate) fn describe_host() -> Host {
    let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system = System::new_with_specifics(wanted);
    let name = System::host_name().unwrap_or_default();
    Host {
        id: format!("{:08x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32),
        os: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
        arch: std::env::consts::ARCH.into(),
        cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).into(),
        threads: rayon::current_num_threads(),
        memory_bytes: crate::memory::usable_bytes(),
    }
}

/// The largest cache of the first core, where the system lists it as Linux does.
pub(super) fn host_cache_bytes() -> Option<u64> {
    let size = |level: std::fs::DirEntry| {
        let text = std::fs::read_to_string(level.path().join("size")).ok()?;
        text.trim().strip_suffix('K')?.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
    };
    std::fs::read_dir("/sys/devices/system/cpu/cpu0/cache").ok()?.flatten().filter_map(size).max()
}

pub(super) fn discover(limits: Limits) -> DeviceInfo {
    const COPY_BYTES: usize = 128 << 20;
    let host = describe_host();
    let mut info = DeviceInfo::new("cpu", Backend::Cpu, DeviceKind::Cpu, limits);
    info.name = host.cpu;
    info.driver = "built in".into();
    info.features = vec!["f64".into()];
    info.limits =
        [("threads".into(), host.threads as u64), ("memory_bytes".into(), host.memory_bytes)]
            .into();
    info.probes.cache_bytes = host_cache_bytes();

    let (source, mut target) = (vec![1_u8; COPY_BYTES], vec![0_u8; COPY_BYTES]);
    let share = COPY_BYTES.div_ceil(host.threads);
    let mut copy = || {
        let shares = target.par_chunks_mut(share).zip(source.par_chunks(share));
        shares.for_each(|(to, from)| std::hint::black_box(to).copy_from_slice(from));
        Ok(())
    };
    info.probes.copy_bytes_per_s =
        copy_bandwidth(COPY_BYTES, || Ok(Elapsed::of(&mut copy)?.wall_s)).ok();
    info
}
