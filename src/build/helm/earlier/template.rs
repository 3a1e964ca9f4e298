//! One run of `helm template`.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use super::program::{Helm, option};
use crate::base::digest::digest_of_parts;
use crate::vfs::process::Finished;

/// What helm is given besides the chart.
#[derive(Clone, Default)]
pub struct Template {
    /// Without one, helm makes up a name for the release.
    pub name: Option<String>,
    /// The contents of values files. Later ones win.
    pub values: Vec<Vec<u8>>,
    /// Paths in the values with their text, which goes through a file: other users can read a command line.
    pub private_values: Vec<(String, String)>,
    /// Options without their dashes, each with its argument.
    pub options: Vec<(&'static str, String)>,
    /// Options that take no argument, with their dashes.
    pub switches: Vec<&'static str>,
}

impl Template {
    /// The files for helm are written below `scratch`, and are gone afterwards.
    pub fn run(&self, helm: Helm<'_>, chart: &Path, scratch: &Path) -> io::Result<Finished> {
        let scratch = tempfile::tempdir_in(scratch)?;
        let mut arguments = vec![OsString::from("template")];
        for (index, text) in self.values.iter().enumerate() {
            // Under a name of ours, since helm reads a comma as the start of another path.
            let file = scratch.path().join(format!("values-{index}.yaml"));
            fs::write(&file, text)?;
            arguments.push(option("values", file));
        }
        for (index, (path, text)) in self.private_values.iter().enumerate() {
            let file = scratch.path().join(format!("value-{index}"));
            fs::write(&file, text)?;
            let escaped = file.display().to_string().replace('\\', r"\\").replace(',', r"\,");
            arguments.push(option("set-file", format!("{path}={escaped}")));
        }
        arguments.extend(self.options.iter().map(|(name, argument)| option(name, argument)));
        arguments.extend(helm.options.kube_version.iter().map(|version| option("kube-version", version)));
        arguments.extend(helm.options.api_versions.iter().map(|version| option("api-versions", version)));
        arguments.extend(self.switches.iter().map(OsString::from));
        match &self.name {
            Some(name) => arguments.extend(["--", name].map(OsString::from)),
            None => arguments.extend(["--generate-name", "--"].map(OsString::from)),
        }
        arguments.push(chart.into());
        helm.run(&arguments)
    }

    /// Equal for two runs of one chart that would print the same.
    pub fn digest(&self) -> String {
        let Self { name, values, private_values, options, switches } = self;
        digest_of_parts([
            digest_of_parts(name),
            digest_of_parts(values),
            digest_of_parts(private_values.iter().flat_map(|(path, text)| [path, text])),
            digest_of_parts(options.iter().flat_map(|(name, argument)| [name, argument.as_str()])),
            digest_of_parts(switches),
        ])
    }
}
