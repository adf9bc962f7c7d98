version: 1
task: Write a note.
deliverables: [note.md]
