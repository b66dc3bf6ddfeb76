# The end-to-end suite on real Windows. This workflow has not been run yet.
#
# The harness and Ansible need Linux, so they run in WSL and reach the runner over WinRM.
# WSL 1 shares Windows' loopback, which the tests' web servers need.
name: Windows

on:
  workflow_dispatch:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  end-to-end:
    name: PowerShell ${{ matrix.version }}
    runs-on: windows-2025
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - version: "5.1"
            interpreter: C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe
          - version: "7"
            interpreter: C:\Program Files\PowerShell\7\pwsh.exe
    steps:
      - name: Keep line ends
        run: git config --global core.autocrlf false

      - uses: actions/checkout@v4

      - name: Prepare WinRM and an account
        shell: powershell
        env:
          INTERPRETER: ${{ matrix.interpreter }}
        run: .github/prepare-winrm.ps1 -Interpreter $env:INTERPRETER -Inventory hosts.json

      - name: Fetch micromamba
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download --repo mamba-org/micromamba-releases --pattern micromamba-linux-64

      - uses: Vampire/setup-wsl@v6
        with:
          distribution: Ubuntu-24.04
          wsl-version: 1
          additional-packages: >-
            build-essential ca-certificates git rustup libgssapi-krb5-2

      - name: Set up Linux
        shell: wsl-bash {0}
        run: |
          install micromamba-linux-64 /usr/local/bin/micromamba
          install --mode=600 hosts.json ~/hosts.json
          rustup default stable
          git -c safe.directory='*' clone . ~/winvoke
          ~/winvoke/scripts/setup

      - name: Compare the code page, HKCU and APPDATA with Ansible's
        shell: wsl-bash {0}
        run: |
          WINVOKE_TEST_INVENTORY=~/hosts.json ~/winvoke/scripts/test --locked --test e2e -- \
            --ignored tasks_see_the_logon

      - name: Run the rest of the suite
        if: ${{ !cancelled() }}
        shell: wsl-bash {0}
        run: |
          WINVOKE_TEST_INVENTORY=~/hosts.json ~/winvoke/scripts/test --locked --test e2e -- \
            --include-ignored --test-threads=1 --skip tasks_see_the_logon --skip wine_listener \
            --skip puppet::
