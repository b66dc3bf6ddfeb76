using System;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation.Language;
using Winvoke.Worker;

namespace Winvoke.Check
{
    /// <summary>Judges the commands that a script calls. Some are harmless only with certain arguments.</summary>
    internal sealed class CommandCheck
    {
        private const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;

        private readonly ScriptCheck script;
        private readonly ILookup<string, FunctionDefinitionAst> functions;

        public CommandCheck(ScriptCheck script, List<Ast> nodes)
        {
            this.script = script;
            functions = nodes.OfType<FunctionDefinitionAst>().ToLookup(function => ScriptCheck.NameOf(function), StringComparer.OrdinalIgnoreCase);
        }

        public void Visit(CommandAst command)
        {
            Ast target = command.CommandElements[0];
            foreach (Ast value in script.Values.Possible(target).Where(value => !script.Values.IsBlock(value)))
            {
                if (Values.Text(value) != null)
                    VisitCall(command, Resolve(Values.Text(value)));
                else if (!IsProgram(value))
                    script.AddComputed(target, Finding.Command);
            }
        }

        // Whether a computed name ends in a program's extension.
        private static bool IsProgram(Ast name)
        {
            CommandAst join = name as CommandAst;
            if (join != null && "Join-Path".Equals(join.GetCommandName(), AnyCase))
                name = new Arguments(join).Named("ChildPath") ?? (join.CommandElements.Count == 3 ? join.CommandElements[2] : name);
            ExpandableStringExpressionAst path = name as ExpandableStringExpressionAst;
            return Programs.HasExtension(path != null ? path.Value : Values.Text(name) ?? "") || name.Extent.Text.Equals("$env:ComSpec", AnyCase);
        }

        private void VisitCall(CommandAst command, string name)
        {
            if (functions[name].Any(function => IsDefinedFor(function, command)))
                return;
            if (Harmless.WebCommands.Contains(name))
                script.Report.Traits |= Traits.MakesWebRequests;
            else if (!Harmless.Commands.Contains(name) && !Programs.HasExtension(name) && !VisitArguments(command, name.ToLowerInvariant()))
                script.Add(command, Finding.Command, name);
        }

        /// <summary>False if the command, or this form of it, is not understood.</summary>
        private bool VisitArguments(CommandAst command, string name)
        {
            Arguments arguments = new Arguments(command);
            if (arguments.IsSplatted)
                return false;
            switch (name)
            {
                case "foreach-object":
                    if (arguments.Has("Parallel"))
                        return false;
                    List<Ast> actions = arguments.Except("InputObject", "ArgumentList", "ErrorAction");
                    // What follows a member's name are its arguments.
                    if (actions.Count > 1 && Values.Text(actions[0]) != null && actions[0] == arguments.Subject("MemberName"))
                        actions.RemoveRange(1, actions.Count - 1);
                    actions.ForEach(script.VisitAction);
                    return true;
                case "compare-object":
                    // It would add a member to its input.
                    return !arguments.Has("PassThru");
                case "new-object":
                    return Apply(arguments.Named("ComObject"), server => VisitNames(server, "COM object", other => false))
                        || Apply(arguments.Subject("TypeName"), script.Types.VisitValue);
                case "new-psdrive":
                    return "Registry".Equals(Values.Text(arguments.Named("PSProvider")), AnyCase);
                case "import-module":
                    return Apply(arguments.Subject("Name"), modules => VisitNames(modules, Finding.Import, Harmless.Modules.Contains));
                case "add-type":
                    return Apply(arguments.Named("AssemblyName"), assemblies => VisitNames(assemblies, "assembly", assembly => false));
                case "get-command":
                    // Looking for a command imports the module that has it.
                    return "Application".Equals(Values.Text(arguments.Named("CommandType")), AnyCase)
                        || Apply(arguments.Subject("Name"), names => VisitNames(names, Finding.Command, IsListed));
                case "add-member":
                    // A member stays on its object, which may be one that all tasks share.
                    Ast input = arguments.Named("InputObject") ?? Previous(command);
                    return input != null && script.Values.IsNew(input);
                case "add-csharptype":
                    return !arguments.Has("CompileSymbols") && Apply(arguments.Subject("References"), VisitCSharp);
                default:
                    return false;
            }
        }

        private void VisitNames(Ast expression, string kind, Predicate<string> isHarmless)
        {
            foreach (string name in script.Values.Possible(expression).Select(Values.Text))
            {
                if (name == null)
                    script.AddComputed(expression, kind);
                else if (!isHarmless(name))
                    script.Add(expression, kind, name);
            }
        }

        private void VisitCSharp(Ast expression)
        {
            foreach (string text in script.Values.Possible(expression).Select(Values.Text))
            {
                if (text == null)
                    script.AddComputed(expression, "text of C#");
                else
                    script.Report.Findings.Add(new CSharpText(text).ToFinding(expression.Extent.StartLineNumber));
            }
        }

        private static bool Apply(Ast argument, Action<Ast> visit)
        {
            if (argument != null)
                visit(argument);
            return argument != null;
        }

        private static bool IsListed(string name)
        {
            return Harmless.Commands.Contains(Resolve(name)) || Programs.HasExtension(name);
        }

        // An alias comes before a function, a cmdlet and a program of its name.
        private static string Resolve(string name)
        {
            string[] parts = name.Split('\\');
            return parts.Length == 2 && Harmless.Modules.Contains(parts[0]) ? parts[1] : Server.AliasTarget(name) ?? name;
        }

        private static Ast Previous(CommandAst command)
        {
            PipelineAst pipeline = command.Parent as PipelineAst;
            int index = pipeline == null ? 0 : pipeline.PipelineElements.IndexOf(command);
            return index > 0 ? pipeline.PipelineElements[index - 1] : null;
        }

        // Otherwise PowerShell may look for the name in the host's modules.
        private static bool IsDefinedFor(FunctionDefinitionAst function, Ast call)
        {
            bool runsLater = function.Extent.StartOffset < call.Extent.StartOffset;
            Ast home = function.Parent is NamedBlockAst ? function.Parent.Parent : function.Parent;
            for (Ast outer = call.Parent; outer != null; outer = outer.Parent)
            {
                if (outer == home)
                    return runsLater;
                runsLater |= outer is ScriptBlockAst;
            }
            return false;
        }

        /// <summary>A command's arguments. Whatever follows a parameter counts as its value.</summary>
        private sealed class Arguments
        {
            // The name is empty for a positional one, and the value null for a switch.
            private readonly List<KeyValuePair<string, Ast>> all = new List<KeyValuePair<string, Ast>>();

            public readonly bool IsSplatted;

            public Arguments(CommandAst command)
            {
                for (int index = 1; index < command.CommandElements.Count; index++)
                {
                    Ast value = command.CommandElements[index];
                    CommandParameterAst parameter = value as CommandParameterAst;
                    if (parameter != null)
                    {
                        bool hasNext = index + 1 < command.CommandElements.Count && !(command.CommandElements[index + 1] is CommandParameterAst);
                        value = parameter.Argument ?? (hasNext ? command.CommandElements[++index] : (Ast)null);
                    }
                    IsSplatted |= value is VariableExpressionAst && ((VariableExpressionAst)value).Splatted;
                    all.Add(new KeyValuePair<string, Ast>(parameter == null ? "" : parameter.ParameterName, value));
                }
            }

            public bool Has(string parameter)
            {
                return all.Exists(argument => Abbreviates(argument.Key, parameter));
            }

            public Ast Named(string parameter)
            {
                return all.Find(argument => Abbreviates(argument.Key, parameter)).Value;
            }

            /// <summary>The parameter that comes first by position. After a switch, its place is not certain.</summary>
            public Ast Subject(string parameter)
            {
                return Named(parameter) ?? (all.Count > 0 && all[0].Key == "" ? all[0].Value : null);
            }

            public List<Ast> Except(params string[] parameters)
            {
                return all.Where(argument => argument.Value != null && !parameters.Any(name => Abbreviates(argument.Key, name))).Select(argument => argument.Value).ToList();
            }

            private static bool Abbreviates(string given, string parameter)
            {
                return given != "" && parameter.StartsWith(given, AnyCase);
            }
        }
    }
}
