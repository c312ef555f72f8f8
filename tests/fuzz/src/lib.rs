//! Fuzz targets. Each takes any bytes, and panics if a parser does, or if what it read does not
//! survive being written and read again.

mod text;
mod transfer;

pub type Target = fn(&[u8]);

/// Each has a folder of this name under `seeds`.
pub const TARGETS: [(&str, Target); 5] = [
    ("escapes", text::escapes),
    ("markers", text::markers),
    ("names", text::names),
    ("transfer", transfer::transfer),
    ("zone-file", text::zone_file),
];

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_target_holds_for_its_seeds_and_for_mutations_of_them() {
        let mut rng = fastrand::Rng::with_seed(10);
        for (name, target) in TARGETS {
            let folder = format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"));
            let files = fs::read_dir(folder).unwrap();
            let mut seeds: Vec<_> = files
                .map(|file| fs::read(file.unwrap().path()).unwrap())
                .collect();
            seeds.sort();
            assert!(!seeds.is_empty(), "{name} has no seeds");
            for seed in seeds {
                target(&seed);
                for _ in 0..200 {
                    let mut input = seed.clone();
                    let (from, to) = (rng.usize(..input.len()), rng.usize(..input.len()));
                    input[to] = if rng.bool() { seed[from] } else { rng.u8(..) };
                    input.truncate(rng.usize(..input.len() * 4));
                    target(&input);
                }
            }
        }
    }
}
