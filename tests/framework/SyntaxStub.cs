// The part of PowerShellStub.cs that only the check of syntax trees uses.
using System.Collections.ObjectModel;

namespace Microsoft.PowerShell.Commands
{
    public class ModuleSpecification
    {
        public string Name { get; private set; }
    }
}

namespace System.Management.Automation
{
    public class VariablePath
    {
        public string DriveName { get; private set; }
        public bool IsDriveQualified { get; private set; }
        public string UserPath { get; private set; }
    }
}

namespace System.Management.Automation.Language
{
    public enum TokenKind { Equals = 42, Is = 92, IsNot = 93, As = 94 }

    public enum UsingStatementKind { Namespace = 3 }

    public class CommandAst : CommandBaseAst
    {
        public ReadOnlyCollection<CommandElementAst> CommandElements { get; private set; }
        public string GetCommandName() { throw null; }
    }

    public abstract class PipelineBaseAst : StatementAst { }

    public class PipelineAst : PipelineBaseAst
    {
        public ReadOnlyCollection<CommandBaseAst> PipelineElements { get; private set; }
    }

    public class AssignmentStatementAst : PipelineBaseAst
    {
        public ExpressionAst Left { get; private set; }
        public TokenKind Operator { get; private set; }
        public StatementAst Right { get; private set; }
    }

    public class CommandExpressionAst : CommandBaseAst
    {
        public ExpressionAst Expression { get; private set; }
    }

    public class CommandParameterAst : CommandElementAst
    {
        public ExpressionAst Argument { get; private set; }
        public string ParameterName { get; private set; }
    }

    public class ForEachStatementAst : LabeledStatementAst
    {
        public VariableExpressionAst Variable { get; private set; }
    }

    public class FunctionDefinitionAst : StatementAst
    {
        public bool IsWorkflow { get; private set; }
        public string Name { get; private set; }
    }

    public class UsingStatementAst : StatementAst
    {
        public StringConstantExpressionAst Name { get; private set; }
        public UsingStatementKind UsingStatementKind { get; private set; }
    }

    public class ArrayLiteralAst : ExpressionAst
    {
        public ReadOnlyCollection<ExpressionAst> Elements { get; private set; }
    }

    public class AttributedExpressionAst : ExpressionAst
    {
        public ExpressionAst Child { get; private set; }
    }

    public class ConvertExpressionAst : AttributedExpressionAst
    {
        public TypeConstraintAst Type { get; private set; }
    }

    public class BinaryExpressionAst : ExpressionAst
    {
        public ExpressionAst Left { get; private set; }
        public TokenKind Operator { get; private set; }
        public ExpressionAst Right { get; private set; }
    }

    public class ExpandableStringExpressionAst : ExpressionAst
    {
        public string Value { get; private set; }
    }

    public class HashtableAst : ExpressionAst { }

    public class IndexExpressionAst : ExpressionAst { }

    public class MemberExpressionAst : ExpressionAst
    {
        public ExpressionAst Expression { get; private set; }
        public CommandElementAst Member { get; private set; }
        public bool Static { get; private set; }
    }

    public class InvokeMemberExpressionAst : MemberExpressionAst
    {
        public ReadOnlyCollection<ExpressionAst> Arguments { get; private set; }
    }

    public class ParenExpressionAst : ExpressionAst
    {
        public PipelineBaseAst Pipeline { get; private set; }
    }

    public class ScriptBlockExpressionAst : ExpressionAst { }

    public class StringConstantExpressionAst : ExpressionAst
    {
        public string Value { get; private set; }
    }

    public class TypeExpressionAst : ExpressionAst
    {
        public ITypeName TypeName { get; private set; }
    }

    public class UnaryExpressionAst : ExpressionAst { }

    public class VariableExpressionAst : ExpressionAst
    {
        public bool Splatted { get; private set; }
        public VariablePath VariablePath { get; private set; }
    }

    public class ScriptRequirements
    {
        public ReadOnlyCollection<string> RequiredAssemblies { get; private set; }
        public ReadOnlyCollection<Microsoft.PowerShell.Commands.ModuleSpecification> RequiredModules { get; private set; }
    }
}
