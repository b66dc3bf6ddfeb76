#WinvokeResource 1
#Requires -Version 5.1
$Resource = @{
    Name       = 'setting'
    Help       = 'An application setting, kept in a file of its own.'
    Attributes = [ordered]@{
        name     = @{ Key = $true; Help = 'The name of the setting.' }
        folder   = @{ Key = $true; Default = '~/settings'; Help = 'The folder that holds it.' }
        value    = @{ Required = $true }
        level    = @{ Choices = 'low', 'normal', 'high'; Default = 'normal' }
        weight   = @{ Type = 'number' }
        enabled  = @{ Type = 'boolean'; Default = $true }
        tags     = @{ Type = 'list' }
        labels   = @{ Type = 'map' }
        token    = @{ Secret = $true; Help = 'Only its hash is kept.' }
        scope    = @{ Choices = 'machine', 'user'; Default = 'machine'; ForcesReplacement = $true }
        path     = @{ ReadOnly = $true; Help = 'The file.' }
        revision = @{ Type = 'integer'; ReadOnly = $true; Help = 'How often it has been written.' }
    }
}

function Get-SettingPath([string]$Folder, [string]$Name) {
    if ($Name -notmatch '^[\w. -]+$') { throw "'$Name' is not a name for a setting" }
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath("$Folder/$Name.xml")
}

function Save-Setting([object]$Context, [hashtable]$Desired, [int]$Revision) {
    $path = Get-SettingPath $Desired.folder $Desired.name
    $Desired.token_hash = $Context.State.TokenHash
    if ($Desired.token) {
        $Desired.token_hash = [Convert]::ToBase64String($Context.State.Sha.ComputeHash([Text.Encoding]::UTF8.GetBytes($Desired.token)))
    }
    $Desired.Remove('token')
    $Desired.revision = $Revision
    $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
    # Unlike JSON, this keeps text that looks like a date as text.
    $Desired | Export-Clixml -LiteralPath $path
    $Context.Info("Wrote revision $Revision of $path")
}

function Initialize-Resource([object]$Context) {
    $Context.State.Sha = [Security.Cryptography.SHA256]::Create()
}

function Get-Resource([object]$Context, [hashtable]$Key) {
    $path = Get-SettingPath $Key.folder $Key.name
    if (-not (Test-Path -LiteralPath $path)) { return }
    $setting = Import-Clixml -LiteralPath $path
    $Context.State.TokenHash = $setting.token_hash
    $setting.folder, $setting.name, $setting.path = $Key.folder, $Key.name, $path
    $setting
}

function Find-Resource([object]$Context, [hashtable]$Key) {
    if (-not (Test-Path -LiteralPath $Key.folder)) { return }
    foreach ($file in Get-ChildItem -LiteralPath $Key.folder -Filter *.xml | Sort-Object Name) {
        Get-Resource $Context @{ folder = $Key.folder; name = $file.BaseName }
    }
}

function New-Resource([object]$Context, [hashtable]$Desired) {
    Save-Setting $Context $Desired 1
}

function Set-Resource([object]$Context, [hashtable]$Current, [hashtable]$Desired) {
    Save-Setting $Context $Desired ($Current.revision + 1)
}

function Remove-Resource([hashtable]$Current) {
    Remove-Item -LiteralPath $Current.path
}
