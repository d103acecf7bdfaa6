//! Puts what the machine saw into words.

use std::collections::HashSet;

use naga::AddressSpace;

use super::access::out_of_bounds;
use super::coordinates;
use super::endless::Poll;
use super::shadow::Stamp;
use super::taint::{Cause, Origin, Sink};
use crate::lowering::path_to;
use crate::lowering::program::{Program, SiteId};
use crate::sanitizer::{Hazard, HazardKind, Place, Report, Severity};

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub stamp: Stamp,
    pub is_write: bool,
}

type Sighting = (HazardKind, Severity, [SiteId; 2]);

pub(super) struct Witness<'a> {
    program: &'a Program,
    grid: [u32; 3],
    report: &'a mut Report,
    /// When each workgroup so far started, and its index.
    workgroups: Vec<(u64, u64)>,
    seen: HashSet<Sighting>,
    /// Spares a lookup, since neighbouring invocations tend to do the same.
    last_seen: Option<Sighting>,
}

impl<'a> Witness<'a> {
    pub fn new(program: &'a Program, grid: [u32; 3], report: &'a mut Report) -> Self {
        Self {
            program,
            grid,
            report,
            workgroups: Vec::new(),
            seen: HashSet::new(),
            last_seen: None,
        }
    }

    pub fn start_workgroup(&mut self, time: u64, index: u64) {
        self.workgroups.push((time, index));
    }

    /// `tell` gives the message and the cure, and is called only for news.
    fn see(&mut self, sighting: Sighting, tell: impl FnOnce(&Self) -> (String, &'static str)) {
        if self.last_seen.replace(sighting) == Some(sighting) || !self.seen.insert(sighting) {
            return;
        }
        let ((kind, severity, sites), (message, cure)) = (sighting, tell(self));
        let mut places = sites.map(|site| self.place(site));
        places.sort();
        let [place, other] = places;
        let other = (kind == HazardKind::Race).then_some(other);
        self.report.add(Hazard { kind, severity, message, cure, place, other });
    }

    fn place(&self, site: SiteId) -> Place {
        self.program.source.place(self.program.sites[site as usize].span)
    }

    /// With its file, if `other` is in another.
    fn line_of(&self, site: SiteId, other: SiteId) -> String {
        match self.place(site) {
            Place { file, line, .. } if file == self.place(other).file => format!("line {line}"),
            Place { file, line, .. } => format!("line {line} of {file}"),
        }
    }

    fn workgroup_at(&self, time: u64) -> String {
        let turn = self.workgroups.partition_point(|(start, _)| *start <= time) - 1;
        match (coordinates(self.workgroups[turn].1, self.grid), self.grid) {
            ([x, ..], [_, 1, 1]) => format!("workgroup {x}"),
            ([x, y, z], _) => format!("workgroup ({x}, {y}, {z})"),
        }
    }

    /// One of the workgroup that is running.
    fn who(&self, invocation: usize) -> String {
        format!("invocation {invocation} of {}", self.workgroup_at(u64::MAX))
    }

    fn scalar(&self, variable: usize, byte: usize) -> String {
        let (types, variable) = (&self.program.types, &self.program.variables[variable]);
        format!("`{}{}`", variable.name, path_to(types, &types[variable.ty].inner, byte as u32))
    }

    fn bad_index(&self, site: SiteId, offset: u64) -> String {
        let (index, length) = out_of_bounds::index_and_length(offset);
        let subject = match &*self.program.sites[site as usize].name {
            "" => "a value".into(),
            name => format!("`{name}`"),
        };
        format!("{subject} at index {index}, where the length is {length}")
    }

    pub fn race(
        &mut self,
        (variable, byte): (usize, usize),
        touches: [Touch; 2],
        is_harmless: bool,
    ) {
        let severity = if is_harmless { Severity::Notice } else { Severity::Failure };
        self.see((HazardKind::Race, severity, touches.map(|it| it.stamp.site())), |witness| {
            let [earlier, later] = [0, 1].map(|at| {
                let Touch { stamp, is_write } = touches[at];
                let verb = if is_write { "written" } else { "read" };
                let line = witness.line_of(stamp.site(), touches[1 - at].stamp.site());
                format!("{verb} on {line} by invocation {}", stamp.invocation())
            });
            let [first, second] = touches.map(|touch| witness.workgroup_at(touch.stamp.time()));
            let space = witness.program.variables[variable].space;
            let (barrier, cure) = match space {
                AddressSpace::WorkGroup => ("workgroupBarrier", "Put a workgroupBarrier() between the two, even within a subgroup. A loop needs one before it writes again, too."),
                _ => ("storageBarrier", "Give each location one owner, or put a storageBarrier() between the two: workgroupBarrier() does not order storage."),
            };
            let (story, cure) = match first == second {
                true => (format!("{earlier} and {later} of {first}, with no {barrier} between"), cure),
                false => (
                    format!("{earlier} of {first} and {later} of {second}, and nothing orders two workgroups"),
                    "Give each location to one workgroup, make it atomic, or move one side to a later dispatch.",
                ),
            };
            let remark = if is_harmless { "; the bits stayed the same" } else { "" };
            (format!("{} is {story}{remark}", witness.scalar(variable, byte)), cure)
        });
    }

    #[cold]
    pub fn write_outside(&mut self, site: SiteId, invocation: usize, offset: u64) {
        self.see((HazardKind::OutOfBounds, Severity::Failure, [site; 2]), |witness| {
            (
                format!("{} writes {}", witness.who(invocation), witness.bad_index(site, offset)),
                "Test the index first. A GPU may drop the write, or let it land on another element.",
            )
        });
    }

    /// `fate` is what the value has reached, and where.
    pub fn bad_read(&mut self, origin: Origin, fate: Option<(Sink, SiteId)>) {
        let Origin { site, invocation, cause } = origin;
        let severity = if fate.is_some() { Severity::Failure } else { Severity::Notice };
        let kind = match cause {
            Cause::OutOfBounds(_) => HazardKind::OutOfBounds,
            Cause::Unwritten { .. } => HazardKind::Uninitialized,
        };
        self.see((kind, severity, [site; 2]), |witness| {
            let fate = fate.map_or("the value goes nowhere".into(), |(sink, end)| {
                let sink = match sink {
                    Sink::Output => "a buffer",
                    Sink::Address => "an index",
                    Sink::Branch => "a branch",
                };
                format!("the value reaches {sink} on {}", witness.line_of(end, site))
            });
            let (what, cure) = match cause {
                Cause::OutOfBounds(offset) => (
                    format!("{}, and {fate}", witness.bad_index(site, offset)),
                    "Clamp the index, or test it before the read. A GPU may give any element, and zero times a NaN is a NaN.",
                ),
                Cause::Unwritten { variable, byte } => {
                    let unwritten = format!("{}, which the shader has not written", witness.scalar(variable, byte));
                    match witness.program.zeroes_workgroup_memory {
                        true => (unwritten, "Write it first. It is zero only by WebGPU's zeroing, which a native program can turn off."),
                        false => (format!("{unwritten}, and {fate}"), "Write it first, since this pipeline does not zero workgroup memory."),
                    }
                }
            };
            (format!("{} reads {what}", witness.who(invocation)), cure)
        });
    }

    pub fn divergent_barrier(&mut self, site: SiteId, present: usize, absent: usize) {
        self.see((HazardKind::DivergentBarrier, Severity::Failure, [site; 2]), |witness| {
            (
                format!("{} reaches this barrier, and invocation {absent} does not", witness.who(present)),
                "Let every invocation reach it: put the work under an `if`, in place of returning early or looping a different number of times.",
            )
        });
    }

    /// `poll` is the shared memory that the loop at `site` keeps reading, if it reads any.
    pub fn stuck(&mut self, site: SiteId, invocation: usize, poll: Option<Poll>) {
        let Some(Poll { access, offset, invocation, is_workgroup }) = poll else {
            return self.see((HazardKind::EndlessLoop, Severity::Failure, [site; 2]), |witness| {
                (
                    format!("{} never leaves this loop", witness.who(invocation)),
                    "Check that every path through it changes what its condition tests.",
                )
            });
        };
        self.see((HazardKind::ForwardProgress, Severity::Failure, [access.site; 2]), |witness| {
            let other = if is_workgroup { "invocation" } else { "workgroup or invocation" };
            let watched = witness.scalar(access.variable, access.byte(offset));
            (
                format!("{} waits for another {other} to change {watched}", witness.who(invocation)),
                "WebGPU does not promise that the other one runs meanwhile. Use a later dispatch, or stop waiting after a while and do the work here.",
            )
        });
    }
}
