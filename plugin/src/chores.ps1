#Requires -Version 5.1

# What Ansible does around a task's files.

$ErrorActionPreference = 'Stop'
$result = @{ rc = 0; stdout = ''; stderr = '' }
try {
    switch ($complex_args.chore) {
        'make_folder' {
            $path = [IO.Path]::Combine([Environment]::ExpandEnvironmentVariables($complex_args.parent), $complex_args.name)
            $result.stdout = [IO.Directory]::CreateDirectory($path).FullName + [Environment]::NewLine
        }
        'remove' { Remove-Item -LiteralPath $complex_args.path -Force -Recurse }
        'expand_home' {
            $path = $complex_args.path
            if ($path -match '^~($|\\)') { $path = (Get-Location).Path + $path.Substring(1) }
            $result.stdout = $path + [Environment]::NewLine
        }
    }
}
catch {
    $result.rc = 1
    $result.stderr = "$_"
}
[Winvoke.Json.JsonText]::Write($result)
