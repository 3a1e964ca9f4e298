//! `render localize`: a copy of a kustomization with all that it names, so that it builds offline.
//!
//! `copies` follows the inputs that each kustomization names, and points its entries at their copies. The result is
//! built and compared with the original. It knows what a kustomization names, and not what the steps do.

mod copies;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::project::Project;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::remote::GitUrl;
use crate::vfs::temporary::Temporary;
use crate::vfs::{Disk, Entry};
use copies::{Copies, Mirror};

/// What to copy, and where to.
#[derive(Clone, Debug, Default)]
pub struct Localization {
    /// A directory with a kustomization, or a git URL of one.
    pub target: String,
    /// A directory that does not exist yet; by default `localized-` and the target's name.
    pub destination: Option<PathBuf>,
    /// The directory that the copy stands for, which holds every local file; by default the target.
    pub scope: Option<PathBuf>,
    /// Skips the check that the copy builds the same.
    pub skips_check: bool,
}

fn refusal(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::NotEdited, span, message)
}

/// Gives the directory of the copied kustomization. The destination appears whole or not at all.
pub fn localize(project: &Project, request: &Localization) -> Result<PathBuf> {
    let (loader, here) = (project.loader(), project.loader().working_directory());
    let (target, scope, name) = start(loader, request)?;
    let destination =
        paths::clean(&here.path.join(request.destination.clone().unwrap_or(format!("localized-{name}").into())));
    let cannot_write = |error: std::io::Error| {
        refusal(Span::NONE, format!("cannot write {}: {error}", loader.display_path(&destination)))
    };
    if fs::symlink_metadata(&destination).is_ok() {
        return Err(Diagnostic::error(
            RuleName::Exists,
            Span::NONE,
            format!("{} exists already", loader.display_path(&destination)),
        ));
    }
    // This comes first, since it may pull a chart that is then copied too.
    let original = (!request.skips_check).then(|| project.composer().build(&target)).transpose();
    let original = original.map_err(|error| error.related(Span::NONE, "--no-verify copies it without building it"))?;

    let parent = destination.parent().unwrap_or(&destination);
    let scratch = Temporary::directory_in(parent).map_err(cannot_write)?;
    let mirror = Mirror { from: scope, to: scratch.path().join("copy") };
    let copied = Copies::new(project.composer()).kustomization(&target, &mirror, Span::NONE)?;
    if let Some(original) = original {
        let options = project.composer().options();
        let loader =
            Loader::new(Arc::new(Disk), copied.clone(), !options.unrestricted_loading, options.downloads.clone());
        loader.admit(&mirror.to);
        let copy = Composer::new(loader, project.composer().options().clone()).build(&Directory::local(copied.clone()));
        let copy = copy.map_err(|error| refusal(Span::NONE, format!("the copy would not build: {}", error.message)))?;
        if copy.to_yaml() != original.to_yaml() {
            return Err(refusal(Span::NONE, "the copy would build something else, so it is not made")
                .hint("`originAnnotations` name the files, and so change; --no-verify makes the copy all the same"));
        }
    }
    if target.checkout.is_none() {
        copy_modes(&mirror.from, &mirror.to).map_err(cannot_write)?;
    }
    fs::rename(&mirror.to, &destination).map_err(cannot_write)?;
    Ok(paths::clean(&destination.join(copied.strip_prefix(&mirror.to).unwrap_or(Path::new("")))))
}

/// A directory may be all that keeps other users from the keys in it.
fn copy_modes(original: &Path, copy: &Path) -> std::io::Result<()> {
    let Ok(metadata) = fs::metadata(original) else { return Ok(()) };
    for entry in fs::read_dir(copy)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_modes(&original.join(entry.file_name()), &entry.path())?;
        }
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        // Its owner has to be able to move it, and to remove it.
        fs::set_permissions(copy, fs::Permissions::from_mode(metadata.permissions().mode() | 0o700))?;
    }
    Ok(())
}

/// The target, the directory that is mirrored, and the name for the copy.
fn start(loader: &Loader, request: &Localization) -> Result<(Directory, PathBuf, String)> {
    let here = loader.working_directory();
    let directory = |path: &Path| match loader.resolve(&here, path) {
        Ok((found, Entry::Directory)) => {
            loader.admit_with_repository(path);
            Ok(found)
        }
        Ok(_) => Err(refusal(Span::NONE, format!("{} is a file, not a directory", path.display()))),
        Err(error) => Err(loader.missing(&here, &path.to_string_lossy(), Span::NONE, &error)),
    };
    let last = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    match (directory(Path::new(&request.target)), GitUrl::parse(&request.target)) {
        (Ok(target), _) => {
            let scope = request.scope.as_deref().map_or(Ok(target.clone()), directory)?;
            Ok((Directory::local(target.clone()), scope, last(&target)))
        }
        (_, Some(_)) if request.scope.is_some() => {
            Err(refusal(Span::NONE, "--scope is for a local target; that of a URL is its repository"))
        }
        (_, Some(url)) => {
            let target = loader.checkout(&url, Span::NONE)?;
            let name = last(&Path::new(url.repository.trim_end_matches(".git")).join(&url.path));
            let name =
                if url.reference.is_empty() { name } else { format!("{name}-{}", url.reference.replace('/', "-")) };
            Ok((target.clone(), target.checkout.map_or(target.path, |top| top.to_path_buf()), name))
        }
        (Err(error), None) => Err(error),
    }
}
