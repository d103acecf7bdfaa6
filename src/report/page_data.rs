//! What index.html draws from. web/data.js gives the same shapes as types.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::commands::{Paths, replay_command};
use super::fit_data::{FitData, fit_data};
use super::speed_data::{SpeedData, speed_data};
use super::units::{rate, shown};
use crate::record::{DeviceInfo, Record, Results};

/// Each text is stored once, and named by its index.
#[derive(Default)]
struct Texts {
    all: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Texts {
    fn index(&mut self, text: &str) -> usize {
        self.indices.get(text).copied().unwrap_or_else(|| {
            self.indices.insert(text.into(), self.all.len());
            self.all.push(text.into());
            self.all.len() - 1
        })
    }
}

/// One record, as an array.
#[derive(Serialize)]
struct Row([usize; 8], Option<(f64, f64, u64)>, Option<u8>, Option<[usize; 2]>, u8);

#[derive(Serialize)]
struct PageData<'a> {
    texts: Vec<String>,
    adapters: Vec<Value>,
    records: Vec<Row>,
    #[serde(flatten)]
    speed: SpeedData<'a>,
    #[serde(flatten)]
    fits: FitData<'a>,
}

pub(super) fn page_data(results: &Results) -> serde_json::Result<String> {
    // The page only compares hashes, so it gets a number for each and not their text.
    let (mut texts, mut hashes) = (Texts::default(), Texts::default());
    let row = |record: &Record| {
        let command = replay_command(results, record, &record.input, Paths::Absolute);
        let [start, middle, end] = pieces(&command);
        let names = [
            &record.kernel_key(),
            &record.adapter,
            &record.input,
            record.status.name(),
            &record.message,
            start,
            middle,
            end,
        ];
        let accuracy = (record.accuracy.as_ref()).map(|found| {
            (shown(found.max_error_over_bound), shown(found.max_ulps), found.unchecked)
        });
        let bits = record.input_hash.as_ref().zip(record.output_hash.as_ref());
        Row(
            names.map(|name| texts.index(name)),
            accuracy,
            record.reproducible.map(u8::from),
            bits.map(|(input, output)| [input, output].map(|hash| hashes.index(hash))),
            record.peer.into(),
        )
    };
    let records = results.records.iter().map(row).collect();
    let fits = fit_data(results, &mut |text| texts.index(text));
    serde_json::to_string(&PageData {
        texts: texts.all,
        adapters: results.context.adapters.iter().map(adapter).collect(),
        records,
        speed: speed_data(results),
        fits,
    })
}

/// Cuts a command around its input, so that many commands share each piece. The page joins them.
fn pieces(command: &str) -> [&str; 3] {
    let input = command.match_indices('/').nth(2).map_or(0, |(at, _)| at);
    let (start, rest) = command.split_at(input);
    let (middle, end) = rest.split_at(rest.find(" --").unwrap_or(0));
    [start, middle, end]
}

fn adapter(device: &DeviceInfo) -> Value {
    let probes = &device.probes;
    json!({
        "id": device.id, "name": device.name, "driver": device.driver, "kind": device.kind,
        "limits": device.limits_setting, "unusable": device.unusable, "features": device.features,
        "loopCap": probes.loop_cap, "copyRate": probes.copy_bytes_per_s.map(|copy| (copy, rate(copy))),
    })
}
