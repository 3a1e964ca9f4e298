//! Which sources are on this machine, and their files as each controller sees them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::memo::Memo;
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::build::compose::Composer;
use crate::build::options::Options;
use crate::server::custom::Definitions;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::remote::normalised;
use crate::vfs::view::{Archive, Contents, IGNORE_FILE};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{Entry, OwnNames};
use crate::yaml::Spanned;

/// The repository that is being read, and the checkouts that `sources` names.
pub struct Repositories {
    composer: Composer,
    pub top: PathBuf,
    origin: OnceLock<OwnNames>,
    /// By their keys.
    trees: Memo<String, SourceTree>,
    /// The files that set Argo CD's `kustomize.buildOptions`, with those, once they have been looked for.
    pub(super) argo_build_options: OnceLock<Vec<(PathBuf, String)>>,
}

impl Repositories {
    pub fn new(composer: Composer, top: PathBuf) -> Self {
        let (origin, trees, argo_build_options) = Default::default();
        Self { composer, top, origin, trees, argo_build_options }
    }

    /// It sees the user's files, and no controller's view of them.
    pub fn composer(&self) -> &Composer {
        &self.composer
    }

    pub fn display_path(&self, path: &Path) -> String {
        self.composer.loader().display_path(path)
    }

    /// Where `sources` in `render.yaml` says that this URL or `KIND/NAME` is.
    pub fn mapped(&self, source: &str) -> Option<&Path> {
        self.composer.options().sources.get(source)
    }

    /// The directory that holds `url` at `revision`, or why there is none.
    pub fn checkout(&self, url: &str, revision: &str) -> std::result::Result<&Path, String> {
        if let Some(path) = self.mapped(url) {
            return Ok(path);
        }
        let options = self.composer.options();
        let origin = self.origin.get_or_init(|| OwnNames::of(&self.top, options.revision.as_deref()));
        let branch = revision.strip_prefix("refs/heads/").unwrap_or(revision);
        if !origin.urls.iter().any(|own| normalised(own) == normalised(url)) {
            Err(format!("{url} is another repository, and is not under `sources` in render.yaml"))
        } else if matches!(branch, "" | "HEAD")
            || origin.branches.iter().chain(&options.target_branch).any(|own| own == branch)
        {
            Ok(&self.top)
        } else {
            Err(format!("it follows another revision, {revision}"))
        }
    }

    /// If it `is_unrestricted`, a kustomization may read any file of the repository.
    pub fn for_argo(&self, root: &Path, is_unrestricted: bool) -> SourceTree {
        let contents = Contents::Checkout { is_unrestricted };
        self.remembered(root, format!("argo {is_unrestricted}"), || self.tree(root, contents))
    }

    /// `ignore` is the source's `spec.ignore`, and `sparse` the directories of its `sparseCheckout`.
    pub fn for_flux(&self, root: &Path, ignore: &str, sparse: &[PathBuf]) -> SourceTree {
        self.remembered(root, format!("flux {sparse:?} {ignore}"), || {
            let tree = self.tree(root, Contents::Archive(Box::new(Archive::new(root, ignore, sparse))));
            tree.inputs.add(Input::EachNamed(IGNORE_FILE));
            tree
        })
    }

    /// An artifact that Flux puts together from other sources. `key` tells it from every other one.
    pub fn for_copies(
        &self,
        name: &str,
        key: &str,
        copy: impl FnOnce(&Path, &Arc<Inputs>) -> BTreeMap<PathBuf, PathBuf>,
    ) -> SourceTree {
        let root = Path::new("/<artifact>").join(name.replace(['/', '.'], "-"));
        self.remembered(&root, key.to_owned(), || {
            let inputs = Arc::default();
            let copies = copy(&root, &inputs);
            SourceTree { inputs, ..self.tree(&root, Contents::Copies(copies)) }
        })
    }

    /// What the flags and the settings give. If that cannot be read, the checks say so.
    pub fn definitions(&self) -> Definitions {
        self.composer.options().definitions.get().unwrap_or_default()
    }

    fn remembered(&self, root: &Path, detail: String, make: impl FnOnce() -> SourceTree) -> SourceTree {
        let key = format!("{} {detail}", root.display());
        let Ok(tree) =
            self.trees.get_or_make(key.clone(), || Ok::<_, Infallible>(SourceTree { key: key.into(), ..make() }));
        tree
    }

    fn tree(&self, root: &Path, contents: Contents) -> SourceTree {
        // Both controllers run kustomize, which resolves `vars`. Flux lets it start no other program.
        let given = if matches!(contents, Contents::Checkout { .. }) {
            self.composer.options().clone()
        } else {
            Options::default()
        };
        let options = Options { legacy_vars: true, is_by_controller: true, ..given };
        let composer = Composer::new(self.composer.loader().within(root, contents), options);
        SourceTree {
            composer,
            root: root.to_owned(),
            key: Arc::default(),
            inputs: Arc::default(),
            files: Arc::default(),
        }
    }
}

/// One source.
#[derive(Clone)]
pub struct SourceTree {
    pub composer: Composer,
    pub root: PathBuf,
    /// Tells it from every other tree: its root, and the settings that decide which files can be read.
    pub key: Arc<str>,
    /// What decides which files it has.
    inputs: Arc<Inputs>,
    files: Arc<OnceLock<Vec<String>>>,
}

impl SourceTree {
    pub fn recording_into(&self, inputs: &Arc<Inputs>) -> Self {
        inputs.add_part(self.inputs.clone());
        Self { composer: self.composer.recording_into(inputs), ..self.clone() }
    }

    pub fn loader(&self) -> &Loader {
        self.composer.loader()
    }

    pub fn top(&self) -> Directory {
        Directory::local(self.root.clone())
    }

    /// Follows a path from the top of the source.
    pub fn directory(&self, path: &Spanned) -> Result<Directory> {
        let inside = path.text().trim_start_matches('/');
        if !paths::clean(&self.root.join(inside)).starts_with(&self.root) {
            let message = format!("\"{}\" leads outside the repository", path.text());
            return Err(Diagnostic::error(RuleName::OutsideRoot, path.span, message).hint("start the path at its top"));
        }
        match self.loader().resolve(&self.top(), Path::new(inside)) {
            Ok((directory, Entry::Directory)) => Ok(Directory::local(directory)),
            Ok(_) => {
                Err(self.loader().missing(&self.top(), inside, path.span, &io::Error::other("it is not a directory")))
            }
            Err(error) => Err(self.loader().missing(&self.top(), inside, path.span, &error)),
        }
    }

    /// The path of every file from the top, sorted. The caller records which of them it depends on.
    pub fn files(&self) -> &[String] {
        self.files.get_or_init(|| {
            let loader = self.loader().recording_into(&Arc::default());
            let file = |visit| match visit {
                Visit::File(path) | Visit::Link(path) => Some(paths::display(&path, &self.root)),
                _ => None,
            };
            let mut files: Vec<_> = Walk::new(&loader, &self.root).filter_map(file).collect();
            files.sort_unstable();
            files
        })
    }

    /// Records that the build depends on every file that `pattern` could match.
    pub fn depend_on_matches(&self, pattern: &str) {
        self.loader().inputs().add(Input::Directory(paths::clean(&self.root.join(paths::before_wildcards(pattern)))));
    }
}
