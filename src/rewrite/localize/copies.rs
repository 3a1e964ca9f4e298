//! Copies a kustomization and what it names, and points its entries at the copies.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::refusal;
use crate::base::diagnostic::Result;
use crate::base::source::{Origin, Span};
use crate::base::{credentials, limits, paths};
use crate::build::compose::Composer;
use crate::kustomization::helm::HelmChart;
use crate::kustomization::plugins::{GeneratorConfig, TransformerConfig};
use crate::kustomization::{Kustomization, NamedInput, Reader};
use crate::rewrite::Rewrite;
use crate::vfs::loader::{Directory, Loader, Target, is_inline};
use crate::vfs::remote::{self, GitUrl};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{Entry, FileSystem};
use crate::yaml::{FieldPath, Node, Spanned, Step};

/// Where kustomize puts what it has fetched.
const FETCHED: &str = "localized-files";

/// A directory, and the one that stands for it in the copy.
pub struct Mirror {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// The copy so far: which directories are done, and which are being copied.
pub struct Copies<'a> {
    composer: &'a Composer,
    loader: &'a Loader,
    done: FxHashSet<PathBuf>,
    /// The kustomizations on the way to the current one.
    open: Vec<PathBuf>,
}

/// The kustomization whose entries are being copied.
struct Place<'p> {
    directory: &'p Directory,
    copy: &'p Path,
    mirror: &'p Mirror,
}

impl<'a> Copies<'a> {
    pub fn new(composer: &'a Composer) -> Self {
        Self { composer, loader: composer.loader(), done: FxHashSet::default(), open: vec![] }
    }

    fn place_of(&self, path: &Path, mirror: &Mirror, named_at: Span) -> Result<PathBuf> {
        let inside = path.strip_prefix(&mirror.from).map_err(|_| {
            let (shown, scope) = (self.loader.display_path(path), self.loader.display_path(&mirror.from));
            refusal(named_at, format!("{shown} is outside {scope}, which is what is copied"))
                .hint("name a directory that holds both with --scope")
        })?;
        Ok(paths::clean(&mirror.to.join(inside)))
    }

    /// Gives the directory of the copy.
    pub fn kustomization(&mut self, directory: &Directory, mirror: &Mirror, named_at: Span) -> Result<PathBuf> {
        let copy = self.place_of(&directory.path, mirror, named_at)?;
        if self.open.contains(&directory.path) {
            return Err(refusal(named_at, "this kustomization includes itself"));
        } else if self.open.len() > limits::NESTING {
            return Err(limits::too_deep(named_at));
        } else if !self.done.insert(copy.clone()) {
            return Ok(copy);
        }
        self.open.push(directory.path.clone());
        let (kustomization, place) =
            (self.composer.open(directory, named_at)?, Place { directory, copy: &copy, mirror });
        let mut moved = FxHashMap::default();
        self.inputs(&kustomization, kustomization.named_inputs(), &place, &mut moved)?;
        self.open.pop();

        let own = Spanned::new(kustomization.file_name, named_at);
        let Origin::File(file) = self.loader.fetch(directory, &own)?.0 else { return Ok(copy) };
        let mut rewrite = Rewrite::over(self.loader);
        rewrite.edit(&file, |documents| {
            for document in documents.iter_mut() {
                point_at_copies(document, &mut moved);
            }
            Ok(())
        })?;
        if let Some((&span, _)) = moved.iter().next() {
            return Err(refusal(span, "this path of a generator or transformer would have to change in the copy")
                .hint("put the file beside the kustomization, and name it by a relative path"));
        }
        self.write(&copy.join(kustomization.file_name), &rewrite.read(&file).unwrap_or_default(), Some(&file))?;
        Ok(copy)
    }

    /// `moved` gets the old and new text of each entry that has to change.
    fn inputs(
        &mut self,
        owner: &Kustomization,
        inputs: Vec<NamedInput<'_>>,
        place: &Place<'_>,
        moved: &mut Moved,
    ) -> Result<()> {
        let reader = Reader::Lenient { warnings: &RefCell::default() };
        for input in inputs {
            match input {
                NamedInput::Included(reference) => self.included(reference, place, moved)?,
                NamedInput::File(reference) => self.file(reference, place, moved)?,
                NamedInput::Chart(chart) => {
                    self.chart(chart, place)?;
                    // The chart is copied, so its repository is not asked again and needs no login.
                    let (written, bare) = (chart.repo.text(), credentials::redact(chart.repo.text()));
                    if bare != written {
                        moved.insert(chart.repo.span, [written.to_owned(), bare.into_owned()]);
                    }
                }
                NamedInput::Program => {}
                NamedInput::Generators(entries) | NamedInput::Transformers(entries) => {
                    for entry in entries.iter().filter(|entry| entry.given().is_some() && !is_inline(entry.text())) {
                        self.included(entry, place, moved)?;
                    }
                    for config in self.composer.configs_of(owner, entries)? {
                        self.program(config.annotation("config.kubernetes.io/function"), place)?;
                        match input {
                            NamedInput::Generators(_) => self.inputs(
                                owner,
                                GeneratorConfig::decode(reader, &config)?.named_inputs(),
                                place,
                                moved,
                            )?,
                            _ => self.inputs(
                                owner,
                                TransformerConfig::decode(reader, &config)?.named_inputs(),
                                place,
                                moved,
                            )?,
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn included(&mut self, reference: &Spanned, place: &Place<'_>, moved: &mut Moved) -> Result<()> {
        let Target::Directory(directory) = self.loader.target(place.directory, reference)? else {
            return self.file(reference, place, moved);
        };
        let fetched = GitUrl::parse(reference.text()).zip(directory.checkout.as_ref()).map(|(url, top)| {
            let reference = if url.reference.is_empty() { "HEAD" } else { &url.reference };
            let name = format!("{}/{reference}", url.repository.trim_end_matches('/').trim_end_matches(".git"));
            Mirror { from: top.to_path_buf(), to: place.copy.join(path_for(&name)) }
        });
        let copy = self.kustomization(&directory, fetched.as_ref().unwrap_or(place.mirror), reference.span)?;
        note_move(reference, &copy, place, moved);
        Ok(())
    }

    fn file(&mut self, reference: &Spanned, place: &Place<'_>, moved: &mut Moved) -> Result<()> {
        let (origin, bytes) = self.loader.fetch(place.directory, reference)?;
        let (copy, original) = match &origin {
            Origin::File(path) => (self.place_of(path, place.mirror, reference.span)?, Some(path.as_path())),
            _ => {
                let wanted = place.copy.join(path_for(reference.text().split(['?', '#']).next().unwrap_or_default()));
                // Two URLs may differ only in their query.
                let numbered = (2..).map(|number| wanted.with_added_extension(number.to_string()));
                let is_free = |path: &PathBuf| fs::read(path).ok().is_none_or(|found| found == bytes);
                ([wanted.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default(), None)
            }
        };
        note_move(reference, &copy, place, moved);
        self.write(&copy, &bytes, original)
    }

    fn chart(&mut self, chart: &HelmChart, place: &Place<'_>) -> Result<()> {
        let Ok((top, Entry::Directory)) = self.loader.resolve(place.directory, &chart.location()) else {
            return Err(refusal(chart.span, "this chart has not been pulled, so the copy would not build offline")
                .hint("pass --enable-helm, without --no-verify"));
        };
        for visit in Walk::new(self.loader, &top) {
            match visit {
                Visit::File(path) | Visit::Link(path) => self.plain_file(&path, place, chart.span)?,
                Visit::Unreadable(_, error) | Visit::AbsentSubmodule(_, error) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// The program of an exec function, if it is a file of the tree and not one on PATH.
    fn program(&mut self, function: Option<&Node>, place: &Place<'_>) -> Result<()> {
        let Some(function) = function else { return Ok(()) };
        let path = function
            .reach(&FieldPath::of(&["exec", "path"]))
            .filter(|path| path.text().contains('/') && !path.text().starts_with('/'));
        path.map_or(Ok(()), |path| {
            self.plain_file(&paths::clean(&place.directory.path.join(path.text())), place, function.span)
        })
    }

    /// Copies it to where its own path leads, with a link followed as long as that stays in what is copied.
    fn plain_file(&mut self, path: &Path, place: &Place<'_>, named_at: Span) -> Result<()> {
        let unreadable = |error| self.loader.missing_path(path, named_at, &error);
        let (real, _) = self.loader.resolve(place.directory, path).map_err(unreadable)?;
        self.place_of(&real, place.mirror, named_at)?;
        self.write(
            &self.place_of(path, place.mirror, named_at)?,
            &self.loader.bytes_at(&real).map_err(unreadable)?,
            Some(&real),
        )
    }

    /// A file keeps its permissions: it may be a program, or a key that only its owner may read.
    fn write(&self, path: &Path, bytes: &[u8], original: Option<&Path>) -> Result<()> {
        let write = || {
            if path.exists() {
                return Ok(());
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, bytes)?;
            original.map_or(Ok(()), |original| fs::set_permissions(path, fs::metadata(original)?.permissions()))
        };
        write().map_err(|error| {
            refusal(
                Span::NONE,
                format!("cannot write the copy of {}: {error}", path.file_name().unwrap_or_default().display()),
            )
        })
    }
}

type Moved = FxHashMap<Span, [String; 2]>;

fn note_move(reference: &Spanned, copy: &Path, place: &Place<'_>, moved: &mut Moved) {
    if remote::is_http(reference.text()) || paths::clean(&place.copy.join(reference.text())) != copy {
        moved.insert(reference.span, [reference.text().to_owned(), paths::display(copy, place.copy)]);
    }
}

/// Takes from `moved` each entry that it finds.
fn point_at_copies(document: &mut Node, moved: &mut Moved) {
    document.clone().for_each_scalar(&mut FieldPath::default(), &mut |path, entry| {
        let Some([old, new]) = moved.remove(&entry.span) else { return };
        // A generator's file gives its name to its key, unless one is written.
        let is_data =
            path.len() > 1 && matches!(&path[path.len() - 2], Step::Key(key) if key.eq_ignore_ascii_case("files"));
        let (old_name, written_key) =
            (old.rsplit('/').next().unwrap_or_default(), entry.text().strip_suffix(&old).unwrap_or_default());
        let needs_key = is_data && written_key.is_empty() && !new.ends_with(&format!("/{old_name}"));
        let text = if needs_key { format!("{old_name}={new}") } else { format!("{written_key}{new}") };
        if let Some(slot) = document.at_mut(path) {
            *slot = Node::string(&text, entry.span);
        }
    });
}

/// A URL as a path, without its scheme and credentials, and with no part that could lead elsewhere.
fn path_for(url: &str) -> PathBuf {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    let mut host = authority.rsplit('@').next().unwrap_or_default().split(':');
    // After the colon comes a port, or in git's short form the start of the path.
    let parts = host.next().into_iter().chain(host.filter(|part| part.parse::<u16>().is_err())).chain(path.split('/'));
    [FETCHED].into_iter().chain(parts.filter(|part| !["", ".", "..", ".git"].contains(part))).collect()
}
