exports_files(glob(["*"]))
