//! What is remembered of past accesses, in order to find those that race with a new one.
//!
//! Two accesses are ordered if one invocation made both, or if they are in one workgroup with a
//! barrier of their address space between them. So it is enough to know when each was made, and by whom.

use naga::Barrier;

use crate::lowering::program::{MOST_SITES, SiteId};

const INVOCATION_BITS: u32 = 10;
const SITE_BITS: u32 = MOST_SITES.ilog2();
pub(in crate::sanitizer) const MOST_INVOCATIONS: u32 = 1 << INVOCATION_BITS;

/// Ticks at the start of each workgroup, and at each barrier.
#[derive(Default)]
pub(super) struct Clock {
    pub now: u64,
    workgroup_start: u64,
    last_storage_barrier: u64,
    last_workgroup_barrier: u64,
}

impl Clock {
    pub fn start_workgroup(&mut self) {
        self.pass_barrier(Barrier::all());
        self.workgroup_start = self.now;
    }

    pub fn pass_barrier(&mut self, orders: Barrier) {
        self.now += 1;
        if orders.contains(Barrier::STORAGE) {
            self.last_storage_barrier = self.now;
        }
        if orders.contains(Barrier::WORK_GROUP) {
            self.last_workgroup_barrier = self.now;
        }
    }

    pub fn horizon(&self, is_storage: bool) -> Horizon {
        match is_storage {
            true => {
                Horizon { others_until: self.workgroup_start, barrier: self.last_storage_barrier }
            }
            // An earlier workgroup had memory of its own.
            false => Horizon { others_until: 0, barrier: self.last_workgroup_barrier },
        }
    }
}

/// Which past accesses of one address space are not ordered before the present.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    /// Accesses before this are other workgroups'.
    others_until: u64,
    barrier: u64,
}

impl Horizon {
    fn is_foreign(self, earlier: Stamp) -> bool {
        earlier.0 != 0 && earlier.time() < self.others_until
    }

    fn leaves_unordered(self, earlier: Stamp, later: Stamp) -> bool {
        self.is_foreign(earlier)
            || (earlier.time() >= self.barrier && earlier.invocation() != later.invocation())
    }
}

/// One access: its time, site and invocation, and whether it changed the bits. Zero for none.
#[derive(Clone, Copy)]
pub(super) struct Stamp(u64);

impl Stamp {
    pub fn new(time: u64, site: SiteId, invocation: usize, has_changed: bool) -> Self {
        let who = (time << SITE_BITS | u64::from(site)) << INVOCATION_BITS | invocation as u64;
        Self(who << 1 | u64::from(has_changed))
    }

    pub fn time(self) -> u64 {
        self.0 >> (1 + INVOCATION_BITS + SITE_BITS)
    }

    pub fn site(self) -> SiteId {
        (self.0 >> (1 + INVOCATION_BITS)) as SiteId % MOST_SITES as SiteId
    }

    pub fn invocation(self) -> usize {
        (self.0 >> 1) as usize % MOST_INVOCATIONS as usize
    }

    pub fn has_changed(self) -> bool {
        self.0 & 1 != 0
    }
}

/// An earlier access that races with the present one.
#[derive(Clone, Copy)]
pub(super) struct Rival {
    pub stamp: Stamp,
    pub is_write: bool,
    /// The order of the two makes no difference to what either saw or left.
    pub is_harmless: bool,
}

/// A stamp for each location. It takes no memory until one is set.
#[derive(Default)]
struct Plane(Vec<u64>);

impl Plane {
    fn get(&self, location: usize) -> Stamp {
        Stamp(self.0.get(location).copied().unwrap_or(0))
    }

    #[inline(always)]
    fn set(&mut self, location: usize, stamp: Stamp, locations: usize) {
        if self.0.is_empty() {
            self.0 = vec![0; locations];
        }
        self.0[location] = stamp.0;
    }
}

/// Two readers are enough: whoever writes next, one of them is somebody else.
#[derive(Default)]
pub(super) struct Shadow {
    locations: usize,
    /// The write that gave each location its bits, and a later one that left them as they were.
    writes: [Plane; 2],
    reads: [Plane; 2],
}

impl Shadow {
    pub fn new(locations: usize) -> Self {
        Self { locations, ..Self::default() }
    }

    #[inline(always)]
    pub fn read(&mut self, location: usize, now: Stamp, horizon: Horizon) -> Option<Rival> {
        let earlier = self.reads[0].get(location);
        // Another workgroup's read races with every later write, so it is the one to keep.
        if !horizon.is_foreign(earlier) {
            let plane = usize::from(horizon.leaves_unordered(earlier, now));
            self.reads[plane].set(location, now, self.locations);
        }
        let stamp = rival_in(&self.writes, location, now, horizon)?;
        Some(Rival { stamp, is_write: true, is_harmless: !stamp.has_changed() })
    }

    /// `is_first` says that the writes on record are an earlier workgroup's, to memory of its own.
    #[inline(always)]
    pub fn write(
        &mut self,
        location: usize,
        now: Stamp,
        is_first: bool,
        horizon: Horizon,
    ) -> [Option<Rival>; 2] {
        let rival = |planes, is_write| {
            let stamp = rival_in(planes, location, now, horizon)?;
            Some(Rival { stamp, is_write, is_harmless: !now.has_changed() })
        };
        let rivals = [rival(&self.writes, true), rival(&self.reads, false)];
        let is_first = is_first || now.has_changed() || self.writes[0].get(location).0 == 0;
        if is_first || !horizon.leaves_unordered(self.writes[1].get(location), now) {
            self.writes[usize::from(!is_first)].set(location, now, self.locations);
        }
        rivals
    }
}

#[inline(always)]
fn rival_in(planes: &[Plane; 2], location: usize, now: Stamp, horizon: Horizon) -> Option<Stamp> {
    let mut stamps = planes.iter().map(|plane| plane.get(location));
    stamps.find(|earlier| horizon.leaves_unordered(*earlier, now))
}
