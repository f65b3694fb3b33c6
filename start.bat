@echo off
rem Starts Fusion Lab on Windows. The first start installs what it needs into .venv-start, beside this file.
setlocal
set "PYTHONPATH=%~dp0."
set "FUSION_HOME=%~dp0.venv-start"
set "ADVICE=Unpack the ZIP file first: right-click it, choose Extract All, and start from the unpacked folder."
if not exist "%~dp0app.py" goto failed

rem A portable folder brings its own Python.
set "FUSION_PYTHON=%~dp0python\python.exe"
if exist "%FUSION_PYTHON%" set "PATH=%~dp0python;%~dp0python\Library\bin;%PATH%"
if exist "%FUSION_PYTHON%" goto run

set "FUSION_PYTHON=%FUSION_HOME%\python\Scripts\python.exe"
if not exist "%FUSION_PYTHON%" goto install
fc /b "%~dp0constraints.txt" "%FUSION_HOME%\installed.txt" >nul 2>&1
if not errorlevel 1 goto run

:install
set "ADVICE=It cannot write to its folder. Move the folder to your Documents, and start again."
if not exist "%FUSION_HOME%" mkdir "%FUSION_HOME%"
if not exist "%FUSION_HOME%" goto failed
set "ADVICE=Check the internet connection and that the disk has 2 GB free, then start again. Behind a proxy, set HTTPS_PROXY to its address."
set "UV_SYSTEM_CERTS=1"
set "UV_UNMANAGED_INSTALL=%FUSION_HOME%\uv"
set "PATH=%PATH%;%FUSION_HOME%\uv"
if not defined FUSION_LAB_UV_INSTALLER set "FUSION_LAB_UV_INSTALLER=https://astral.sh/uv/install.ps1"
call uv --version >nul 2>&1
if not errorlevel 1 goto has_uv
echo Fetching uv, which installs Python programs, from %FUSION_LAB_UV_INSTALLER%. It goes into this folder only.
powershell -NoProfile -ExecutionPolicy Bypass -Command "Invoke-RestMethod $env:FUSION_LAB_UV_INSTALLER | Invoke-Expression"
if errorlevel 1 goto failed

:has_uv
echo Step 1 of 3: finding Python 3.11, or fetching it.
call uv venv --no-project --allow-existing --python 3.11 "%FUSION_HOME%\python"
if errorlevel 1 goto failed
echo Step 2 of 3: installing the libraries, about 200 MB. This happens once.
call uv pip install --directory "%~dp0." --python "%FUSION_PYTHON%" --reinstall --compile-bytecode -r requirements.txt -c constraints.txt
if errorlevel 1 goto failed
echo Step 3 of 3: training the example on the first page.
"%FUSION_PYTHON%" -P -m fusion_lab.start --prepare
if errorlevel 1 goto failed
copy /y /b "%~dp0constraints.txt" "%FUSION_HOME%\installed.txt" >nul

:run
if "%~1"=="" goto dashboard
"%FUSION_PYTHON%" -P -m fusion_lab.cli %*
exit /b %errorlevel%

:dashboard
set "ADVICE=The reason is above. To install afresh, delete the folder .venv-start and start again."
"%FUSION_PYTHON%" -P -m fusion_lab.start
if not errorlevel 1 exit /b 0

:failed
echo.
echo Fusion Lab could not start. %ADVICE%
pause
exit /b 1
