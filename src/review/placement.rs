//! Gives each finding a place in the repository, which is the only kind that a CI system can show.

use std::path::Path;

use crate::analysis::exposure::Port;
use crate::base::finding::{Finding, Note};
use crate::base::paths;
use crate::project::Project;
use crate::vfs::Entry;
use crate::vfs::loader::PROJECT_FILE;
use crate::vfs::origin::top_above;

/// Paths start at the top of the repository afterwards. A finding in the catalogue, a remote or a program's
/// output moves to the nearest line of the user's that takes part, and keeps its own place as a note.
pub fn place_in_repository(project: &Project, findings: &[Finding]) -> Vec<Finding> {
    let loader = project.loader();
    let here = loader.working_directory().path;
    let top = top_above(&here).or_else(|| top_above(project.root())).unwrap_or(&here);
    let in_repository = |file: &str| {
        let path = paths::clean(&here.join(file));
        let is_file = matches!(loader.entry(&path), Ok(Entry::File(_) | Entry::Symlink(_)));
        (is_file && path.starts_with(top)).then(|| paths::display(&path, top))
    };
    let project_file = in_repository(&loader.display_path(&project.root().join(PROJECT_FILE)));
    let place = |finding: &Finding| {
        let mut placed = finding.clone();
        for note in &mut placed.related {
            note.file = note.file.as_deref().map(|file| in_repository(file).unwrap_or_else(|| file.to_owned()));
        }
        if let Some(file) = finding.file.as_deref().and_then(in_repository) {
            return Finding { file: Some(file), ..placed };
        }
        let related = finding.related.iter().filter_map(|note| note.file.as_ref().zip(note.line));
        let build = finding.build_file.iter().map(|(file, line)| (file, *line));
        let nearest = build.chain(related).find_map(|(file, line)| Some((in_repository(file)?, line)));
        let (file, line) = nearest.or(project_file.clone().map(|file| (file, 1))).unzip();
        if finding.line.is_some() {
            placed
                .related
                .insert(0, Note { message: "written here".to_owned(), file: finding.file.clone(), line: finding.line });
        }
        Finding { file, line, column: None, end: None, ..placed }
    };
    findings.iter().map(place).collect()
}

/// Paths start at the root if that has a `render.yaml`, or else at the top of the repository, or else beside `output`.
pub fn place_ports(project: &Project, ports: &[Port], output: &Path) -> Vec<Port> {
    let loader = project.loader();
    let here = loader.working_directory().path;
    let output = paths::clean(&here.join(output));
    let root = Some(project.root()).filter(|root| loader.exists(&root.join(PROJECT_FILE)));
    let start = root.or_else(|| top_above(&output)).or(output.parent()).unwrap_or(&here);
    let place = |shown: &mut String| {
        let path = paths::clean(&here.join(&*shown));
        if loader.exists(&path) {
            *shown = paths::display(&path, start);
        }
    };
    let mut placed = ports.to_vec();
    for port in &mut placed {
        let writers = [&mut port.opened_by, &mut port.pinned_by].into_iter().flatten().map(|writer| &mut writer.file);
        writers
            .chain(port.routes.iter_mut().map(|route| &mut route.file))
            .chain([&mut port.build])
            .flatten()
            .for_each(place);
    }
    placed
}
